/** Merges concurrent wake-ups for one run or monitor into one pass, so that they do not conflict in the store. */
import pTimeout from "p-timeout";
import { Batcher } from "../util/batcher.ts";
import { SECOND } from "../util/clock.ts";
import type { Runtime } from "./runtime.ts";

/** The longest wait for an earlier pass, which may be converting a large file. Overlapping passes are safe. */
const MAX_WAIT = 5 * SECOND;

interface Pass {
  work(): Promise<void>;
  cooldown?: () => Promise<void>;
}

const passes = (): Batcher<Pass, void, string> =>
  new Batcher(([first]) => first!.work(), {
    after: (previous) => pTimeout(previous, { milliseconds: MAX_WAIT, message: false }),
    cooldown: async (pass) => pass.cooldown?.(),
  });

/**
 * Runs one pass at a time for each key. Callers who arrive during a pass share the next one, which therefore sees
 * what they wrote. `pause` is the least time between two passes.
 */
export function coalesce(
  { state, clock }: Runtime,
  key: string,
  work: () => Promise<void>,
  pause = 0,
): Promise<void> {
  return state.get(passes).add({ work, cooldown: pause > 0 ? () => clock.sleep(pause) : undefined }, key);
}
