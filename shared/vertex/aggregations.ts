/** The aggregations of Vertex AI's `evaluateDataset`, such as the average and percentiles. */
import { mean, momentsOf, sampleStd } from "../stats/moments.ts";

/** Each is given at least one score, in ascending order. Null where a figure is not defined. */
const FIGURES = {
  AVERAGE: (scores) => mean(momentsOf(scores)),
  MODE: mode,
  STANDARD_DEVIATION: (scores) => sampleStd(momentsOf(scores)),
  VARIANCE: (scores) => (scores.length < 2 ? null : momentsOf(scores).m2 / (scores.length - 1)),
  MINIMUM: (scores) => quantile(scores, 0),
  MAXIMUM: (scores) => quantile(scores, 1),
  MEDIAN: (scores) => quantile(scores, 0.5),
  PERCENTILE_P90: (scores) => quantile(scores, 0.9),
  PERCENTILE_P95: (scores) => quantile(scores, 0.95),
  PERCENTILE_P99: (scores) => quantile(scores, 0.99),
} satisfies Record<string, (sorted: Float64Array) => number | null>;

export type Aggregation = keyof typeof FIGURES;

/** In the order of their numbers on the wire. */
export const AGGREGATIONS = Object.keys(FIGURES) as Aggregation[];

export function figureOf(aggregation: Aggregation, sorted: Float64Array): number | null {
  return sorted.length === 0 ? null : FIGURES[aggregation](sorted);
}

/** Interpolates between neighbours, as NumPy and pandas do by default. */
function quantile(sorted: Float64Array, share: number): number {
  const place = (sorted.length - 1) * share;
  const below = sorted[Math.floor(place)]!;
  return below + (place % 1) * (sorted[Math.ceil(place)]! - below);
}

/** Of several scores that are equally frequent, the lowest. */
function mode(sorted: Float64Array): number {
  let best = { score: sorted[0]!, rows: 0 };
  for (let start = 0, end = 1; end <= sorted.length; end++) {
    if (sorted[end] === sorted[start]) continue;
    if (end - start > best.rows) best = { score: sorted[start]!, rows: end - start };
    start = end;
  }
  return best.score;
}

/** The most frequent verdict, from pairwise scores. Where two are level, neither response has won. */
export function choiceMode(scores: Float64Array): string | undefined {
  if (scores.length === 0) return undefined;
  const [baseline = 0, tie = 0, candidate = 0] = [0, 0.5, 1].map(
    (of) => scores.filter((score) => score === of).length,
  );
  if (candidate > Math.max(baseline, tie)) return "CANDIDATE";
  return baseline > Math.max(candidate, tie) ? "BASELINE" : "TIE";
}
