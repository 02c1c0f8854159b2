import pLimit from "p-limit";
import { batcher } from "../../models/batcher.ts";

/**
 * Turns work on a list into a function of one item. Items of the same tick and signal form a list. Lists
 * take turns, since one keeps all cores busy, and so the earliest batch is also the first to finish.
 */
export function gather<In, Out>(
  work: (items: In[], signal: AbortSignal) => Promise<Out[]>,
): (item: In, signal: AbortSignal) => Promise<Out> {
  const inTurn = pLimit(1);
  const batchers = new WeakMap<AbortSignal, (item: In) => Promise<Out>>();

  function run(items: In[], signal: AbortSignal): Promise<Out[]> {
    signal.throwIfAborted();
    return work(items, signal);
  }

  return (item, signal) => {
    const add =
      batchers.get(signal) ?? batcher({ items: Infinity }, (items: In[]) => inTurn(run, items, signal));
    batchers.set(signal, add);
    return add(item);
  };
}
