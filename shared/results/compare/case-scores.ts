/** Averages a metric's scores by case, and collects the pairs that the statistics are computed from. */
import { isNearlyEqual } from "../../stats/moments.ts";
import { addPair, newPairs, type Pairs } from "../../stats/paired.ts";
import type { Scale } from "../../stats/scale.ts";
import type { Difference } from "../../stats/verdict.ts";
import type { PairedMetric } from "./align.ts";
import type { PairedFigures } from "./comparison.ts";
import { both, type Pairing } from "./pairing.ts";

/** One metric's scores in one run, by case. */
interface CaseScores {
  sums: Float64Array;
  scored: Int32Array;
}

export function scoresByCase(pairing: Pairing, side: 0 | 1, { scale, scores }: PairedMetric): CaseScores {
  const sums = new Float64Array(pairing.cases);
  const scored = new Int32Array(pairing.cases);
  const [caseOf, column] = [pairing.caseOf[side], scores[side]];
  for (let row = 0; row < column.length; row++) {
    if (!Number.isFinite(column[row])) continue;
    sums[caseOf[row]!]! += mirrored(column[row]!, scale);
    scored[caseOf[row]!]!++;
  }
  return { sums, scored };
}

/** Mirrors a score that is best near a target to above it, so that misses on both sides do not cancel in a mean. */
export function mirrored(score: number, { better }: Scale): number {
  return typeof better === "object" ? better.near + Math.abs(score - better.near) : score;
}

/**
 * Adds a case's two means `times` times, and returns the candidate's gain. Means are used because a repeat in one run
 * has no particular partner in the other.
 */
export function addCase(
  pairs: Pairs,
  group: number | undefined,
  before: number,
  after: number,
  times: number,
): number {
  const level = isNearlyEqual(after, before);
  for (let i = 0; i < times; i++) addPair(pairs, before, level ? before : after, group);
  return level ? 0 : pairs.scale.better === "higher" ? after - before : before - after;
}

/** The pairs in which both runs have a score. */
export function scoredPairs(
  pairing: Pairing,
  metric: PairedMetric,
  onCase?: (at: number, gain: number, times: number) => void,
): Pairs {
  const pairs = newPairs(metric.scale);
  forEachScoredCase(pairing, metric, (at, before, after, times) => {
    const gain = addCase(pairs, pairing.groupOf?.[at], before, after, times);
    onCase?.(at, gain, times);
  });
  return pairs;
}

/** Visits each case that both runs scored, with its two means and its number of pairs. */
export function forEachScoredCase(
  pairing: Pairing,
  metric: PairedMetric,
  visit: (at: number, before: number, after: number, times: number) => void,
): void {
  const [before, after] = both([0, 1] as const, (side) => scoresByCase(pairing, side, metric));
  for (let at = 0; at < pairing.cases; at++) {
    const times = Math.min(before.scored[at]!, after.scored[at]!);
    if (times > 0)
      visit(at, before.sums[at]! / before.scored[at]!, after.sums[at]! / after.scored[at]!, times);
  }
}

export function pairedFigures(found: Difference & { baseline: number; candidate: number }): PairedFigures {
  const { pairs, baseline, candidate, difference, ci95, adjusted, verdict } = found;
  return {
    pairs,
    baseline,
    candidate,
    difference,
    ci95,
    adjusted,
    verdict,
    rows_to_settle: found.pairsToSettle,
  };
}
