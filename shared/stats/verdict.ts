/** Turns an estimated difference between two runs into confidence intervals and a verdict. */
import { criticalValue, intervalAround, type Estimate, type Interval, type Range } from "./interval.ts";

export interface Difference {
  pairs: number;
  /** Candidate minus baseline. */
  difference: number;
  /** For this comparison alone. Null with fewer than two independent pairs or groups. */
  ci95: Interval | null;
  /** Widened so that all the comparisons hold together at 95%. The verdict follows this one. */
  adjusted: Interval | null;
  verdict: "better" | "worse" | "inconclusive" | "same";
  /** For an inconclusive verdict: the total number of pairs that would detect this difference with 80% power. */
  pairsToSettle: number | null;
}

export interface Evidence {
  pairs: number;
  difference: number;
  anyChanged: boolean;
  higherIsBetter: boolean;
  estimate: Estimate | null;
  limits?: Range;
}

/** The normal quantile for a power of 80%. */
const POWER_Z = 0.8416;

/** `comparisons` counts every verdict that the reader will see together (Bonferroni's correction). */
export function concludeDifference(evidence: Evidence, comparisons: number): Difference {
  const { pairs, difference, estimate, limits } = evidence;
  const confidence = 1 - 0.05 / Math.max(1, comparisons);
  const adjusted = estimate && intervalAround(difference, estimate, confidence, limits);
  const verdict = verdictOf(evidence, adjusted);
  return {
    pairs,
    difference,
    ci95: estimate && intervalAround(difference, estimate, 0.95, limits),
    adjusted,
    verdict,
    pairsToSettle: verdict === "inconclusive" ? pairsToSettle(evidence, confidence) : null,
  };
}

function verdictOf(
  { anyChanged, higherIsBetter }: Evidence,
  interval: Interval | null,
): Difference["verdict"] {
  if (!anyChanged) return "same";
  if (!interval || (interval[0] <= 0 && interval[1] >= 0)) return "inconclusive";
  return interval[0] > 0 === higherIsBetter ? "better" : "worse";
}

function pairsToSettle({ pairs, difference, estimate }: Evidence, confidence: number): number | null {
  if (!estimate) return null;
  const errorsNeeded = criticalValue(confidence, Infinity) + POWER_Z;
  const needed = Math.ceil(pairs * ((errorsNeeded * estimate.standardError) / difference) ** 2);
  // No number of pairs is enough for a difference that is zero, or zero but for rounding.
  return Number.isSafeInteger(needed) ? Math.max(needed, pairs + 1) : null;
}
