import pTimeout from "p-timeout";
import { SECOND } from "../clock.ts";
import type { Pipeline } from "./pipeline.ts";

/** Taking turns only saves work, so nothing waits long for a slow one, such as the conversion of a large file. */
const MAX_WAIT = 5 * SECOND;

interface Turn {
  done: Promise<void>;
  /** Done, and its pause is over. Never rejects. */
  rested: Promise<void>;
  hasBegun: boolean;
}

const newestTurns = new WeakMap<Pipeline, Map<string, Turn>>();

/**
 * Does the work of one key once at a time in this process, so that rivals do not do it in vain. All who ask
 * meanwhile share the next turn, which begins after they asked and so sees what they have written.
 */
export function inTurn(pipeline: Pipeline, key: string, work: () => Promise<void>, pause = 0): Promise<void> {
  const turns = newestTurns.get(pipeline) ?? new Map<string, Turn>();
  newestTurns.set(pipeline, turns);
  const earlier = turns.get(key);
  if (earlier && !earlier.hasBegun) return earlier.done;

  const free = pTimeout(earlier?.rested ?? Promise.resolve(), { milliseconds: MAX_WAIT, message: false });
  const done = free.then(() => {
    turn.hasBegun = true;
    return work();
  });
  const rest = async (): Promise<void> => {
    if (pause > 0) await pipeline.clock.sleep(pause);
    if (turns.get(key) === turn) turns.delete(key);
  };
  const turn: Turn = { done, rested: done.then(rest, rest), hasBegun: false };
  turns.set(key, turn);
  return done;
}
