/** Chooses the marks of an axis of time, on the reader's own hours and days. */
import type { Range } from "../../../stats/interval.ts";

const MOST = 4;
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 5, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14, 30, 60, 120].map((days) => days * DAY),
];

export interface TimeTick {
  at: number;
  /** Empty where it is that of the tick before. */
  date: string;
  /** Empty if the ticks are days apart. */
  time: string;
}

export function timeTicks([from, to]: Range): TimeTick[] {
  const step = STEPS.find((length) => (to - from) / length < MOST) ?? (to - from) / MOST;
  const offsetAt = (at: number): number => new Date(at).getTimezoneOffset() * MINUTE;
  const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
  const times = new Intl.DateTimeFormat(undefined, { timeStyle: step < MINUTE ? "medium" : "short" });
  const ticks: TimeTick[] = [];
  for (
    let local = Math.ceil((from - offsetAt(from)) / step) * step;
    local + offsetAt(local) <= to;
    local += step
  ) {
    const at = local + offsetAt(local);
    const isNewDay = ticks.length === 0 || dates.format(at) !== dates.format(ticks.at(-1)!.at);
    ticks.push({ at, date: isNewDay ? dates.format(at) : "", time: step < DAY ? times.format(at) : "" });
  }
  return ticks;
}
