/** What became of events. Each event that was taken is one of `scored`, `failed` and `skipped`. */
export interface EventCounts {
  scored: number;
  /** Malformed, or at least one metric failed. */
  failed: number;
  /** The budget left no room for their model calls. */
  skipped: number;
  /** Not taken. These leave no marker, so one that is sent twice counts twice. */
  sampled_out: number;
  duplicates: number;
  /** Of those taken, how many had to be given an id. */
  without_id: number;
}

export const NO_EVENTS: Readonly<EventCounts> = Object.freeze({
  scored: 0,
  failed: 0,
  skipped: 0,
  sampled_out: 0,
  duplicates: 0,
  without_id: 0,
});

export function addCounts(a: EventCounts, b: EventCounts): EventCounts {
  const sum = { ...a };
  for (const key of Object.keys(NO_EVENTS) as (keyof EventCounts)[]) sum[key] += b[key];
  return sum;
}
