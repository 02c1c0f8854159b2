/** Measures a judge's bias towards the first response and towards longer ones. */
import { GroupedValues } from "../../stats/clusters.ts";
import { addPoint, type Joint, newJoint, pearson, pearsonInterval } from "../../stats/correlation.ts";
import type { Interval } from "../../stats/interval.ts";
import { mean, ROUNDING } from "../../stats/moments.ts";
import { addPair, comparePairs, newPairs } from "../../stats/paired.ts";

export interface PositionBias {
  rows: number;
  /** The share of rows with the same verdict in both orders. */
  consistency: number;
  /** The share of verdicts for the response shown first, less that for the second: 0 is fair. */
  bias: number;
  ci95: Interval | null;
}

export interface LengthBias {
  rows: number;
  /** For pairs, how often the longer response wins, with a tie as half; else the correlation with length. */
  judge: number | null;
  labels: number | null;
  /** How much more the judge favours length than the labels do. 0 is fair. */
  bias: number | null;
  ci95: Interval | null;
}

export interface Labelled {
  score: number;
  label: number;
  /** The response's length in characters; for a pair, minus the baseline's. */
  length: number | undefined;
  /** The number of its case. */
  group: number;
}

export interface OrderEffect {
  /** The candidate's score when shown first, minus its score when shown second. */
  effect: number;
  group: number;
}

export function positionBias(rows: OrderEffect[]): PositionBias | null {
  if (rows.length === 0) return null;
  const effects = GroupedValues.of(rows, ({ effect }) => effect);
  return {
    rows: rows.length,
    consistency: rows.filter(({ effect }) => effect === 0).length / rows.length,
    bias: mean(effects.moments)!,
    ci95: effects.interval([-1, 1]),
  };
}

export function pairwiseLengthBias(rows: Labelled[]): LengthBias | null {
  const pairs = newPairs({ range: [0, 1] });
  for (const { score, label, length, group } of rows) {
    if (length) addPair(pairs, length > 0 ? label : 1 - label, length > 0 ? score : 1 - score, group);
  }
  const found = comparePairs(pairs, 1);
  if (!found) return null;
  const { candidate: judge, baseline: labels, difference: bias, ci95 } = found;
  return { rows: found.pairs, judge, labels, bias, ci95 };
}

/** The partial correlation of score and log length, with the label held fixed. */
export function pointwiseLengthBias(all: Labelled[]): LengthBias | null {
  const rows = all.flatMap((row) =>
    row.length === undefined ? [] : { ...row, length: Math.log1p(row.length) },
  );
  if (rows.length === 0) return null;
  const scoreOnLabel = jointOf(rows, ({ label, score }) => [label, score]);
  const lengthOnLabel = jointOf(rows, ({ label, length }) => [label, length]);
  const slope = ({ x, cross }: Joint): number => (x.m2 === 0 ? 0 : cross / x.m2);
  const unexplained = jointOf(rows, ({ label, score, length }) => [
    score - slope(scoreOnLabel) * label,
    length - slope(lengthOnLabel) * label,
  ]);
  // If the labels explain scores or lengths fully, the residual is only rounding error.
  const isLeft =
    unexplained.x.m2 > ROUNDING * scoreOnLabel.y.m2 && unexplained.y.m2 > ROUNDING * lengthOnLabel.y.m2;
  return {
    rows: rows.length,
    judge: pearson(jointOf(rows, ({ score, length }) => [score, length])),
    labels: pearson(lengthOnLabel),
    bias: isLeft ? pearson(unexplained) : null,
    ci95: isLeft
      ? pearsonInterval(unexplained, GroupedValues.of(rows, ({ score }) => score).sample().n)
      : null,
  };
}

export function jointOf<T>(rows: T[], pointOf: (row: T) => [number, number]): Joint {
  const joint = newJoint();
  for (const row of rows) addPoint(joint, ...pointOf(row));
  return joint;
}
