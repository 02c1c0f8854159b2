import { createContext, Script } from "node:vm";
import { Refusal, RowFailure } from "../../util/errors.ts";

const TIME_LIMIT_MS = 1000;
/** Work that is sure to end well within the limit. It skips the watchdog, which costs a thread a call. */
const UNWATCHED_STEPS = 2_000_000;
/** So many recent timeouts are the spec's fault; the rest of the run would crawl. */
const MAX_RECENT_TIMEOUTS = 10;
/** One timeout is forgotten after this many rows that finished. */
const ROWS_TO_FORGET = 1000;

/** A test that a user's pattern or schema compiles to. */
export interface Check<Input, Result> {
  run(input: Input): Result;
  /** The most work for one character of input; `Infinity` if time may grow faster than the input. */
  stepsPerCharacter: number;
}

/** Builds a check that cannot hang. `subject` is what messages call it. */
export function timeLimited<Input, Result>(
  subject: string,
  build: () => Check<Input, Result>,
  limitMs = TIME_LIMIT_MS,
): (input: Input, characters: number) => Result {
  let check = build();
  let recentTimeouts = 0;

  return (input, characters) => {
    recentTimeouts = Math.max(0, recentTimeouts - 1 / ROWS_TO_FORGET);
    if (check.stepsPerCharacter * (characters + 1) <= UNWATCHED_STEPS) return check.run(input);
    try {
      return watched(() => check.run(input), limitMs);
    } catch (error) {
      if (error instanceof RangeError) {
        throw new RowFailure("too_deep", `${subject} recursed too deeply on this response`);
      }
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    }

    // The interruption may have left the engine's caches half written.
    check = build();
    const cause = `${subject} took over ${limitMs} ms`;
    const fix = "simplify it, above all where a repeat is nested in another, as in (a+)+";
    if (Math.ceil(++recentTimeouts) >= MAX_RECENT_TIMEOUTS) {
      throw new Refusal("bad_spec", `${cause} on each of ${MAX_RECENT_TIMEOUTS} rows; ${fix}`);
    }
    throw new RowFailure("timed_out", `${cause} on this response; ${fix}`);
  };
}

let watchdog: { script: Script; context: { task?: () => unknown } } | undefined;

/** A script's timeout is the one way to stop synchronous code, a backtracking match included. */
function watched<Result>(task: () => Result, timeout: number): Result {
  watchdog ??= { script: new Script("task()"), context: createContext({}) };
  watchdog.context.task = task;
  return watchdog.script.runInContext(watchdog.context, { timeout }) as Result;
}
