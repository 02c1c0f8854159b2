/** Decides whether a metric's fall from its baseline fails a gate. */
import { isNearlyEqual, ROUNDING } from "./moments.ts";
import type { PairedDifference } from "./paired.ts";

/** Under this many independent pairs a test misses even large falls, so their size counts too. */
export const FEW_PAIRS = 200;
/** The share of the scale by which so few pairs may fall. */
const LARGE_FALL = 0.1;

/** The size that decides on a fall: the `tolerated` one, else a tenth of the scale if the pairs are few. */
export function fallLimit({ cases, span }: PairedDifference, tolerated?: number): number | undefined {
  return tolerated ?? (cases < FEW_PAIRS && !isNearlyEqual(cases, FEW_PAIRS) ? LARGE_FALL * span : undefined);
}

/** A fall of just the limit is within it, however the sums were rounded. */
export function fellPast({ fall, span }: PairedDifference, limit: number | undefined): boolean {
  return limit !== undefined && fall - limit > ROUNDING * span;
}

export function passesGate(found: PairedDifference, tolerated?: number): boolean {
  if (fellPast(found, fallLimit(found, tolerated))) return false;
  if (tolerated !== undefined || found.verdict === "same") return true;
  return found.verdict !== "worse" && found.adjusted !== null;
}
