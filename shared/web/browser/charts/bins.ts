/** Sorts a distribution of scores into the bins of a histogram. */
import type { Range } from "../../../stats/interval.ts";
import type { Distribution } from "../../../stats/tally.ts";
import { brief } from "../format.ts";
import { extentOf, shareOf } from "./scale.ts";

const BINS = 20;

export type Limit = [operator: "=" | "<" | "<=" | ">" | ">=", score: number];

export interface Bins {
  /** `limits` are the comparisons that the scores in a bin meet. */
  bins: { label: string; rows: number; limits: Limit[] }[];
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
  const edge = (bin: number): number => tidy(low + (bin * (high - low)) / BINS);
  const binOf = (score: number): number => Math.min(length - 1, Math.floor(shareOf(score, span) * length));
  const members = Map.groupBy(distribution, ([score]) => binOf(score));
  // A score on an edge goes to the side on which the tally's floating-point division put it.
  const startsAt = (bin: number): boolean =>
    (Number.isInteger(edge(bin)) && Math.abs(edge(bin)) <= 100
      ? binOf(edge(bin))
      : Math.floor((edge(bin) - low) / ((high - low) / BINS))) >= bin;
  const limitsOf = (bin: number, scores: number[]): Limit[] => {
    if (!range)
      return scores.length > 0
        ? [roundedFrom(Math.min(...scores), -1), roundedFrom(Math.max(...scores), 1)]
        : [];
    if (discrete) return [["=", low + bin]];
    return [
      [startsAt(bin) ? ">=" : ">", edge(bin)],
      [bin < BINS - 1 && startsAt(bin + 1) ? "<" : "<=", edge(bin + 1)],
    ];
  };
  const bins = Array.from({ length }, (_, bin) => {
    const own = members.get(bin) ?? [];
    return {
      label: discrete ? brief(low + bin) : `${brief(edge(bin))} to ${brief(edge(bin + 1))}`,
      rows: own.reduce((sum, [, rows]) => sum + rows, 0),
      limits: limitsOf(
        bin,
        own.map(([score]) => score),
      ),
    };
  });
  return { bins, span, discrete };
}

const tidy = (value: number): number => Number(value.toPrecision(12));

/** Without a range, a distribution has its scores to two digits. This is the lowest or highest that rounds to one. */
function roundedFrom(score: number, side: -1 | 1): Limit {
  const halfStep = 10 ** Math.floor(Math.log10(Math.abs(score + side * Math.abs(score) * 1e-9))) / 20;
  const end = tidy(score + side * halfStep);
  const isIncluded = Number(end.toPrecision(2)) === score;
  return [side < 0 ? (isIncluded ? ">=" : ">") : isIncluded ? "<=" : "<", end];
}
