/** Puts a time limit on a user's pattern or schema, so that it cannot hang a run. */
import { createContext, Script } from "node:vm";
import { Refusal, RowFailure } from "../../util/errors.ts";

const TIME_LIMIT_MS = 1000;
/** A check with at most this many steps ends well within the limit, so it skips the watchdog, which starts a thread. */
const UNWATCHED_STEPS = 2_000_000;
/** After this many recent timeouts the spec is refused, since the rest of the run would be very slow. */
const MAX_RECENT_TIMEOUTS = 10;
/** One timeout is forgotten after this many rows that finished. */
const ROWS_TO_FORGET = 1000;

/** A test that a user's pattern or schema compiles to. */
export interface Check<Input, Result> {
  run(input: Input): Result;
  /** The most work for one character of input; `Infinity` if time may grow faster than the input. */
  stepsPerCharacter: number;
}

/** `subject` is the name of the check in error messages. */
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

/** Runs the task under a `vm` timeout, which is the only way to stop synchronous code such as a backtracking match. */
function watched<Result>(task: () => Result, timeout: number): Result {
  watchdog ??= { script: new Script("task()"), context: createContext({}) };
  watchdog.context.task = task;
  return watchdog.script.runInContext(watchdog.context, { timeout }) as Result;
}
