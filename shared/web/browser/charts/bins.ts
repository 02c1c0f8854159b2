/** Sorts a distribution of scores into the bins of a histogram. */
import type { Range } from "../../../stats/interval.ts";
import type { Distribution } from "../../../stats/tally.ts";
import { brief } from "../format.ts";
import { extentOf, shareOf } from "./scale.ts";

const BINS = 20;

export interface Bins {
  bins: { label: string; rows: number }[];
  /** From the left edge of the first bin to the right edge of the last. */
  span: Range;
  /** True if each bin is one whole score. */
  discrete: boolean;
}

export function binsOf(distribution: Distribution, range: Range | null): Bins {
  const [low, high] = range ?? extentOf(distribution.map(([score]) => score));
  const discrete =
    high - low < BINS && [low, high, ...distribution.map(([score]) => score)].every(Number.isInteger);
  const span: Range = discrete ? [low - 0.5, high + 0.5] : [low, high];
  const length = discrete ? high - low + 1 : BINS;
  const edge = (bin: number): string => brief(low + (bin * (high - low)) / BINS);
  const bins = Array.from({ length }, (_, bin) => ({
    label: discrete ? brief(low + bin) : `${edge(bin)} to ${edge(bin + 1)}`,
    rows: 0,
  }));
  for (const [score, rows] of distribution)
    bins[Math.min(length - 1, Math.floor(shareOf(score, span) * length))]!.rows += rows;
  return { bins, span, discrete };
}
