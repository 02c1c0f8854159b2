/** Turns a neural model's work on a list of items into a function of one item. */

import pLimit from "p-limit";
import { Batcher } from "../../util/batcher.ts";

/** Items with the same signal form a list. Lists run one at a time, since one keeps all cores busy. */
export function batched<In, Out>(
  work: (items: In[], signal: AbortSignal) => Promise<Out[]>,
): (item: In, signal: AbortSignal) => Promise<Out> {
  const oneAtATime = pLimit(1);
  const lists = new Batcher<In, Out, AbortSignal>((items, signal) =>
    oneAtATime(() => {
      signal.throwIfAborted();
      return work(items, signal);
    }),
  );
  return (item, signal) => lists.add(item, signal);
}
