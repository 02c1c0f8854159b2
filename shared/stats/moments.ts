/** Mergeable summary statistics, from which a mean, a standard deviation and an interval follow. */

export interface Moments {
  n: number;
  sum: number;
  /** The sum of squared distances from the mean. */
  m2: number;
  min: number | null;
  max: number | null;
}

export const NO_MOMENTS: Readonly<Moments> = Object.freeze({ n: 0, sum: 0, m2: 0, min: null, max: null });

/** Skips NaN. */
export function momentsOf(values: Float64Array): Moments {
  let n = 0;
  let sum = 0;
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i]!;
    if (Number.isNaN(value)) continue;
    n++;
    sum += value;
    if (value < min) min = value;
    if (value > max) max = value;
  }
  if (n === 0) return { ...NO_MOMENTS };

  const center = centerOf(sum, n, min, max);
  let m2 = 0;
  for (let i = 0; i < values.length; i++) {
    const distance = values[i]! - center;
    if (!Number.isNaN(distance)) m2 += distance * distance;
  }
  return { n, sum, m2, min, max };
}

export function mergeMoments(a: Moments, b: Moments): Moments {
  if (a.n === 0) return { ...b };
  if (b.n === 0) return { ...a };
  const n = a.n + b.n;
  const gap = mean(b)! - mean(a)!;
  return {
    n,
    sum: a.sum + b.sum,
    m2: a.m2 + b.m2 + (gap * gap * a.n * b.n) / n,
    min: Math.min(a.min!, b.min!),
    max: Math.max(a.max!, b.max!),
  };
}

/** Adds one value in place, for streams. Start from a copy of `NO_MOMENTS`. */
export function addValue(moments: Moments, value: number): void {
  const gap = value - (mean(moments) ?? value);
  moments.m2 += (gap * gap * moments.n) / (moments.n + 1);
  moments.n++;
  moments.sum += value;
  moments.min = Math.min(moments.min ?? value, value);
  moments.max = Math.max(moments.max ?? value, value);
}

export function mean({ n, sum, min, max }: Moments): number | null {
  return n === 0 ? null : centerOf(sum, n, min!, max!);
}

export function sampleStd({ n, m2 }: Moments): number | null {
  return n < 2 ? null : Math.sqrt(m2 / (n - 1));
}

/**
 * The mean, clamped to the values' range. Otherwise rounding gives three scores of 0.1 a higher mean, and a
 * variance.
 */
function centerOf(sum: number, n: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, sum / n));
}

/** Sums of the same numbers in another order may differ by this share of their size. */
export const ROUNDING = 1e-12;

/** Equal but for rounding, as the mean of ten scores of 0.1 is to 0.1. */
export function isNearlyEqual(value: number, other: number): boolean {
  return Math.abs(value - other) <= ROUNDING * Math.abs(other);
}
