/** Corrects a judge's mean score with a small sample of labels (prediction-powered inference). */
import { GroupedValues, varianceOf } from "./clusters.ts";
import type { Joint } from "./correlation.ts";
import {
  intervalAround,
  likelyRange,
  withPseudoRows,
  rangeIfBinary,
  type Interval,
  type Range,
} from "./interval.ts";
import { mean, mergeMoments, type Moments } from "./moments.ts";

export interface CorrectedMean {
  mean: number;
  ci95: Interval;
}

/** The same rows by case, for rows that may not be independent. */
export interface Cases {
  labelled: { score: number; label: number; group: number }[];
  unlabelled: GroupedValues;
}

/**
 * Estimates the mean label of all rows, from scores on all and labels on a random few. In `labelled`, x is the
 * score and y the label. They may be on different scales, and `range` is the labels'. Null under three
 * independent labels.
 */
export function correctedMean(
  labelled: Joint,
  unlabelled: Moments,
  range?: Range,
  cases?: Cases,
): CorrectedMean | null {
  const { x: scores, y: labels, cross } = labelled;
  if (labels.n < 3) return null;
  const allScores = mergeMoments(scores, unlabelled);
  const limits = range ?? rangeIfBinary(labels);

  // The weight that gives the least variance. For a useless judge it is 0, which leaves the labels' own mean.
  const slope = cross > 0 ? cross / scores.m2 : 0;
  const weight = (slope * unlabelled.n) / allScores.n;
  const predicted = weight * (mean(unlabelled) ?? 0);
  const grouped = cases && GroupedValues.of(cases.labelled, ({ label, score }) => label - weight * score);
  const predictedVariance = weight === 0 ? 0 : weight ** 2 * varianceOfScores(allScores, unlabelled.n, cases);
  // A case may have rows with a label and rows without, and then errs in both terms alike.
  const covariance = grouped ? Math.max(0, weight * grouped.covariance(cases.unlabelled)) : 0;

  const errors = grouped?.sample() ?? {
    n: labels.n,
    center: mean(labels)! - weight * mean(scores)!,
    m2: labels.m2 - 2 * weight * cross + weight ** 2 * scores.m2,
  };
  if (errors.n < 3) return null;
  // A few labels may hold none of the judge's rare mistakes, so allow for the worst one in each direction.
  const [low, high] = limits ?? likelyRange(labels);
  const error = withPseudoRows(errors, [low - weight * allScores.max!, high - weight * allScores.min!]);

  const [lowest, highest] = limits ?? [-Infinity, Infinity];
  const corrected = Math.min(highest, Math.max(lowest, predicted + errors.center));
  const estimate = {
    center: predicted + error.center,
    standardError: Math.sqrt(error.standardError ** 2 + predictedVariance + 2 * covariance),
    degrees: weight === 0 ? errors.n - 1 : errors.n - 2,
  };
  return { mean: corrected, ci95: intervalAround(corrected, estimate, 0.95, limits) };
}

/** The variance of the mean score of the unlabelled `rows`. */
function varianceOfScores(all: Moments, rows: number, cases: Cases | undefined): number {
  const ofOneRow = all.m2 / (all.n - 1);
  const sample = cases?.unlabelled.sample();
  if (!sample || sample.n === rows) return ofOneRow / rows;
  return sample.n >= 2 ? varianceOf(sample) : ofOneRow;
}
