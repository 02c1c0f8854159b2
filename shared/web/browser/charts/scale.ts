/** Maps values to positions in a chart, and chooses its ticks. */
import type { Direction } from "../../../metrics/metric.ts";
import type { Range } from "../../../stats/interval.ts";

/** Where a value lies in a range, from 0 to 1. */
export function shareOf(value: number, [low, high]: Range): number {
  return high > low ? Math.max(0, Math.min(1, (value - low) / (high - low))) : 0.5;
}

/** Where a value lies in a range, as a percentage for SVG or CSS, so that a chart fits any width. */
export const along = (value: number, range: Range): string => `${100 * shareOf(value, range)}%`;

export function extentOf(values: (number | null | undefined)[]): Range {
  const known = values.filter((value) => value != null);
  if (known.length === 0) return [0, 1];
  const [low, high] = [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
  const margin = low === high ? Math.abs(low) / 10 || 1 : 0;
  return [low - margin, high + margin];
}

/** Round numbers, of which the first and the last enclose the range. */
export function ticksOf([low, high]: Range, about = 4): number[] {
  const rough = (high - low) / about;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999)!;
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

/** 0 for the worst score in a range, 1 for the best. */
export function goodness(score: number, range: Range, better: Direction): number {
  if (better === "higher") return shareOf(score, range);
  if (better === "lower") return 1 - shareOf(score, range);
  const farthest = Math.max(...range.map((end) => Math.abs(end - better.near)));
  return 1 - shareOf(Math.abs(score - better.near), [0, farthest]);
}
