/** Sums of the same numbers in another order may differ by this share of their size. */
export const ROUNDING = 1e-12;

/** Equal but for rounding, as the mean of ten scores of 0.1 is to 0.1. */
export function isNearlyEqual(value: number, other: number): boolean {
  return Math.abs(value - other) <= ROUNDING * Math.abs(other);
}
