/** The memory through which a worker thread shows its parent that it responds, and which row it is scoring. */
import type { Isolation } from "../../scoring/row-scorer.ts";
import { SECOND } from "../../util/clock.ts";

export const NO_ROW = -1;

export interface Watched {
  /** A counter that rises while the worker responds, and the index of its current row. */
  heartbeat: Float64Array;
  /** The rows that crashed an earlier worker, each with the reason. If this is set, the task goes row by row. */
  poisonous?: Map<number, string>;
}

export function newHeartbeat(): Float64Array {
  const heartbeat = new Float64Array(new SharedArrayBuffer(2 * Float64Array.BYTES_PER_ELEMENT));
  heartbeat[1] = NO_ROW;
  return heartbeat;
}

/** Beats for as long as `work` lasts and lets the thread's timers run. */
export async function whileBeating<T>(
  { heartbeat, poisonous }: Watched,
  work: (isolation: Isolation | undefined) => Promise<T>,
): Promise<T> {
  const beat = (): number => heartbeat[0]!++;
  const onRow = (index: number): void => {
    beat();
    heartbeat[1] = index;
  };
  beat();
  const timer = setInterval(beat, SECOND);
  return work(poisonous && { poisonous, onRow }).finally(() => clearInterval(timer));
}
