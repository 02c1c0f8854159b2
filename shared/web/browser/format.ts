/** Formats numbers, times and values for the pages. */
import type { Direction } from "../../metrics/metric.ts";
import type { Interval } from "../../stats/interval.ts";
import { duration as plainDuration } from "../../util/number-text.ts";

export const NONE = "–";

export const withMinus = (figures: string): string => figures.replaceAll("-", "−");

const formatter = (options: Intl.NumberFormatOptions): ((value: number) => string) => {
  const numbers = new Intl.NumberFormat("en-US", options);
  return (value) => withMinus(numbers.format(value));
};

export const count = formatter({});
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
/** For the marks on an axis. */
export const brief = formatter({ notation: "compact", maximumSignificantDigits: 4 });
const threePlaces = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
const sixPlaces = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 6 });
const twoDigits = formatter({ maximumSignificantDigits: 2 });

/** Three places, or more where those would show a small number as zero, or nearly all as all. */
export function decimal(value: number | null | undefined): string {
  if (value === null || value === undefined) return NONE;
  const size = Math.abs(value);
  if (size >= 0.9995 && size < 1) return sixPlaces(value);
  if (size === 0 || size >= 0.001) return threePlaces(value);
  return size < 1e-6 ? value.toExponential(1) : twoDigits(value);
}

export const signed = (value: number): string => (value > 0 ? "+" : "") + decimal(value);

export function between(ends: Interval | null, format: (end: number) => string = decimal): string {
  return ends ? `${format(ends[0])} to ${format(ends[1])}` : NONE;
}

export { plural } from "../../util/number-text.ts";

export const duration = (seconds: number): string =>
  seconds < 1 ? `${Math.round(1000 * seconds)} ms` : plainDuration(seconds);

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const time = (at: string | number): string => times.format(new Date(at));

export function direction(better: Direction): string {
  return typeof better === "string" ? `${better} is better` : `best near ${better.near}`;
}

export const words = (name: string): string => name.replaceAll("_", " ");

/** Text as it is, and any other value as JSON. */
export function textOf(value: unknown, indent?: number): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
}

export const fileName = (path: string): string => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** A file's name with that of its folder. */
export const shortPath = (path: string): string => path.split(/[/\\]/).filter(Boolean).slice(-2).join("/");
