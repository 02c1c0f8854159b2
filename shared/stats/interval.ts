/** Confidence intervals for a mean, which keep their coverage on small and skewed samples. */
import { createRequire } from "node:module";
import { mean, type Moments } from "./moments.ts";

export type Range = readonly [number, number];
export type Interval = [number, number];

/** An estimate whose error follows Student's t. */
export interface Estimate {
  center: number;
  standardError: number;
  degrees: number;
}

/** Independent values: their number, their mean, and the sum of their squared distances from it. */
export interface Sample {
  n: number;
  center: number;
  m2: number;
}

/** A score with no range is assumed to reach this many times as far from the mean as the extremes seen. */
const UNSEEN_REACH = 1.5;

/**
 * A confidence interval for the mean. It contains the mean and lies inside the range. If the rows are not independent,
 * `sample` is what they amount to.
 */
export function meanInterval(
  moments: Moments,
  range?: Range,
  confidence = 0.95,
  sample?: Sample,
): Interval | null {
  if (moments.n < 2 || (sample && sample.n < 2)) return null;
  const center = mean(moments)!;
  const limits = range ?? rangeIfBinary(moments);
  // Equal scores with no range give nothing to set a width by.
  if (!limits && moments.min === moments.max) return null;
  const estimate = withPseudoRows(sample ?? { ...moments, center }, limits ?? likelyRange(moments));
  return intervalAround(center, estimate, confidence, limits);
}

/**
 * Estimates the mean with a pseudo-row of the given weight added at each end of the range. A small sample often
 * misses the rare extreme scores, and its plain t interval is then both off-centre and too narrow.
 */
export function withPseudoRows(sample: Sample, [low, high]: Range, weight = 1): Estimate {
  const n = sample.n + 2 * weight;
  const below = low - sample.center;
  const above = high - sample.center;
  const shift = (weight * (below + above)) / n;
  const m2 = sample.m2 + weight * (below ** 2 + above ** 2) - n * shift ** 2;
  return { center: sample.center + shift, standardError: Math.sqrt(m2 / (n - 1) / n), degrees: sample.n - 1 };
}

/** The estimate's t interval, clipped to the limits and widened to contain the observed value. */
export function intervalAround(
  observed: number,
  { center, standardError, degrees }: Estimate,
  confidence: number,
  [low, high]: Range = [-Infinity, Infinity],
): Interval {
  const margin = criticalValue(confidence, degrees) * standardError;
  return [
    Math.min(observed, Math.max(low, center - margin)),
    Math.max(observed, Math.min(high, center + margin)),
  ];
}

/** Loaded on first use: it is large, and a scorer needs no interval. */
let jStat: { studentt: { inv(p: number, degrees: number): number } } | undefined;

export function criticalValue(confidence: number, degrees: number): number {
  jStat ??= createRequire(import.meta.url)("jstat") as NonNullable<typeof jStat>;
  // Past a million degrees the quantile no longer moves, and jStat's loses precision.
  return jStat.studentt.inv((1 + confidence) / 2, Math.min(degrees, 1e6));
}

export function likelyRange(moments: Moments): Range {
  const center = mean(moments)!;
  return [center + UNSEEN_REACH * (moments.min! - center), center + UNSEEN_REACH * (moments.max! - center)];
}

/** The range [0, 1] if every score is 0 or 1. Such scores are a pass rate, which is uncertain even if all pass. */
export function rangeIfBinary({ n, sum, m2, min, max }: Moments): Range | undefined {
  const endsAreBinary = (min === 0 || min === 1) && (max === 0 || max === 1);
  const nothingBetween = Math.abs(m2 - (sum * (n - sum)) / n) < 1e-9 * n;
  return endsAreBinary && nothingBetween ? [0, 1] : undefined;
}
