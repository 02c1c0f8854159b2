/** Corrects a judge's mean score with a small sample of labels (prediction-powered inference). */
import { varianceOf } from "./clusters.ts";
import type { Joint } from "./correlation.ts";
import {
  intervalAround,
  likelyRange,
  withPseudoRows,
  rangeIfBinary,
  type Interval,
  type Range,
  type Sample,
} from "./interval.ts";
import { mean, mergeMoments, type Moments } from "./moments.ts";

export interface CorrectedMean {
  mean: number;
  ci95: Interval;
}

/** What rows that are not independent amount to. */
export interface Cases {
  /** Of the labelled rows' label minus `weight` times score. */
  errors(weight: number): Sample;
  unlabelled: Sample;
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
  const rowsVariance = allScores.m2 / (allScores.n - 1) / unlabelled.n;
  // The scores of a single case have no spread to go by, so they count as one row.
  const casesVariance =
    cases && (cases.unlabelled.n >= 2 ? varianceOf(cases.unlabelled) : rowsVariance * unlabelled.n);
  const hasRepeats = cases !== undefined && cases.unlabelled.n < unlabelled.n;
  const predictedVariance = weight === 0 ? 0 : weight ** 2 * (hasRepeats ? casesVariance! : rowsVariance);

  const errors = cases?.errors(weight) ?? {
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
    standardError: Math.sqrt(error.standardError ** 2 + predictedVariance),
    degrees: weight === 0 ? errors.n - 1 : errors.n - 2,
  };
  return { mean: corrected, ci95: intervalAround(corrected, estimate, 0.95, limits) };
}
