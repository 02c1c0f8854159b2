/** The paired t comparison of one metric's row scores in two runs. */
import { intervalAround, withPseudoRows, type Estimate, type Range } from "./interval.ts";
import { addValue, mean, NO_MOMENTS, type Moments } from "./moments.ts";
import type { Scale } from "./scale.ts";
import { concludeDifference, type Difference } from "./verdict.ts";

/** The running sums of the pairs. For a `near` metric they are of distances from its target. */
export interface Pairs {
  scale: Scale;
  baselineSum: number;
  candidateSum: number;
  differences: Moments;
  groupSums: number[];
  groupSizes: number[];
}

export interface PairedDifference extends Difference {
  /** The means over the paired rows. */
  baseline: number;
  candidate: number;
  /**
   * The largest drop that a 95% interval cannot rule out, allowing for rare rows that fall by the whole range.
   * `max_drop` passes if this is no greater. Negative when a gain is certain, null when unknown.
   */
  possibleDrop: number | null;
}

/** The differences, as a sample of `n` independent units. */
interface Sample {
  n: number;
  center: number;
  m2: number;
  /** The largest difference in one unit. */
  reach: number;
}

/** Pseudo-rows have half weight once the sum of squares equals that of this many of the largest differences. */
const AMPLE_CHANGES = 15;

export function newPairs({ range, better }: Scale): Pairs {
  return {
    scale: { range, better },
    baselineSum: 0,
    candidateSum: 0,
    differences: { ...NO_MOMENTS },
    groupSums: [],
    groupSizes: [],
  };
}

/** Rows that are not independent share a `group`, numbered from 0. Give one for every pair or for none. */
export function addPair(pairs: Pairs, baseline: number, candidate: number, group?: number): void {
  if (!Number.isFinite(baseline) || !Number.isFinite(candidate))
    throw new RangeError("A pair needs two scores");
  const { better } = pairs.scale;
  const before = typeof better === "object" ? Math.abs(baseline - better.near) : baseline;
  const after = typeof better === "object" ? Math.abs(candidate - better.near) : candidate;
  pairs.baselineSum += before;
  pairs.candidateSum += after;
  addValue(pairs.differences, after - before);
  if (group === undefined) return;

  while (pairs.groupSizes.length <= group) {
    pairs.groupSums.push(0);
    pairs.groupSizes.push(0);
  }
  pairs.groupSums[group]! += after - before;
  pairs.groupSizes[group]!++;
}

/** Null without pairs. `comparisons` is the number of verdicts given together: metrics times candidates. */
export function comparePairs(pairs: Pairs, comparisons: number): PairedDifference | null {
  const { n, min, max } = pairs.differences;
  if (n === 0) return null;
  const sample = pairs.groupSizes.length > 0 ? sampleOfGroups(pairs) : sampleOfRows(pairs.differences);
  const span = spanOf(pairs.scale);
  const higherIsBetter = (pairs.scale.better ?? "higher") === "higher";
  const evidence = {
    pairs: n,
    difference: sample.center,
    anyChanged: min !== 0 || max !== 0,
    higherIsBetter,
    estimate: estimateOf(sample, sample.reach || (span ?? 0)),
    limits: span === undefined ? undefined : ([-span, span] satisfies Range),
  };
  const cautious = estimateOf(sample, span ?? sample.reach);
  const open = cautious && intervalAround(sample.center, cautious, 0.95, evidence.limits);
  return {
    ...concludeDifference(evidence, comparisons),
    baseline: pairs.baselineSum / n,
    candidate: pairs.candidateSum / n,
    possibleDrop: open && (higherIsBetter ? 0 - open[0] : open[1]),
  };
}

/** A paired t estimate, with pseudo-rows at plus and minus `reach` whose weight falls as more rows differ. */
function estimateOf(sample: Sample, reach: number): Estimate | null {
  if (sample.n < 2) return null;
  const changes = reach === 0 ? 0 : sample.m2 / reach ** 2;
  return withPseudoRows(sample, [-reach, reach], 1 / (1 + (changes / AMPLE_CHANGES) ** 2));
}

function sampleOfRows(differences: Moments): Sample {
  const { n, m2, min, max } = differences;
  return { n, center: mean(differences)!, m2, reach: Math.max(-min!, max!) };
}

/** The cluster-robust (CR2) variance. Groups of unequal size count as fewer groups (Kish's number). */
function sampleOfGroups({ differences, groupSums, groupSizes }: Pairs): Sample {
  const rows = differences.n;
  if (groupSizes.reduce((total, size) => total + size) !== rows) {
    throw new RangeError("Either every pair has a group or none has");
  }
  const center = mean(differences)!;
  let variance = 0;
  let squaredSizes = 0;
  let largestSum = 0;
  groupSizes.forEach((size, group) => {
    const sum = groupSums[group]!;
    if (size < rows) variance += (sum - size * center) ** 2 / (rows * (rows - size));
    squaredSizes += size ** 2;
    largestSum = Math.max(largestSum, Math.abs(sum));
  });
  const n = rows ** 2 / squaredSizes;
  return { n, center, m2: variance * n * (n - 1), reach: (largestSum * n) / rows };
}

/** The largest difference that one pair can have. */
function spanOf({ range, better }: Scale): number | undefined {
  if (!range) return undefined;
  const [low, high] = range;
  return typeof better === "object" ? Math.max(high - better.near, better.near - low) : high - low;
}
