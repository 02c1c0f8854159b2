/** The paired t comparison of one metric's row scores in two runs. */
import { sampleOfSums } from "./clusters.ts";
import { intervalAround, withPseudoRows, type Estimate, type Range, type Sample } from "./interval.ts";
import { addValue, mean, NO_MOMENTS, type Moments } from "./moments.ts";
import type { Scale } from "./scale.ts";
import { concludeDifference, type Difference } from "./verdict.ts";

/** The running sums of the pairs. For a `near` metric they are of distances from its target. */
export interface Pairs {
  scale: Scale;
  baselineSum: number;
  candidateSum: number;
  /** The lowest and highest of 0 and the scores. */
  low: number;
  high: number;
  differences: Moments;
  groupSums: number[];
  groupSizes: number[];
}

export interface PairedDifference extends Difference {
  /** The means over the paired rows. */
  baseline: number;
  candidate: number;
  /** The number of independent pairs that the pairs amount to. */
  cases: number;
  /** How much worse the candidate's mean is; negative for a gain. */
  fall: number;
  /** The width of the scale. One with no range reaches from 0 to the extremes seen. */
  span: number;
  /**
   * The largest drop that a 95% interval cannot rule out, allowing for rare rows that fall by the whole range.
   * `max_drop` passes if this is no greater. Negative when a gain is certain, null when unknown.
   */
  possibleDrop: number | null;
  /** The difference's standard error, allowing for rare rows that change by the whole scale. Null when unknown. */
  cautiousError: number | null;
}

/** The differences, as a sample of `n` independent units. */
interface Differences extends Sample {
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
    low: 0,
    high: 0,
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
  pairs.low = Math.min(pairs.low, before, after);
  pairs.high = Math.max(pairs.high, before, after);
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
    cases: sample.n,
    fall: higherIsBetter ? 0 - sample.center : sample.center,
    span: span ?? pairs.high - pairs.low,
    possibleDrop: open && (higherIsBetter ? 0 - open[0] : open[1]),
    cautiousError: estimateOf(sample, span ?? pairs.high - pairs.low)?.standardError ?? null,
  };
}

/** Whether so many independent pairs could give a verdict at all: if each changed alike. */
export function canShowDifference(cases: number, comparisons: number): boolean {
  const estimate = estimateOf({ n: cases, center: 1, m2: 0, reach: 1 }, 1);
  const evidence = { pairs: cases, difference: 1, anyChanged: true, higherIsBetter: true, estimate };
  return concludeDifference(evidence, comparisons).verdict === "better";
}

/** A paired t estimate, with pseudo-rows at plus and minus `reach` whose weight falls as more rows differ. */
function estimateOf(sample: Differences, reach: number): Estimate | null {
  if (sample.n < 2) return null;
  const changes = reach === 0 ? 0 : sample.m2 / reach ** 2;
  return withPseudoRows(sample, [-reach, reach], 1 / (1 + (changes / AMPLE_CHANGES) ** 2));
}

function sampleOfRows(differences: Moments): Differences {
  const { n, m2, min, max } = differences;
  return { n, center: mean(differences)!, m2, reach: Math.max(-min!, max!) };
}

function sampleOfGroups({ differences, groupSums, groupSizes }: Pairs): Differences {
  const rows = differences.n;
  if (groupSizes.reduce((total, size) => total + size) !== rows) {
    throw new RangeError("Either every pair has a group or none has");
  }
  const sample = sampleOfSums(differences, groupSums, groupSizes);
  const largestSum = groupSums.reduce((largest, sum) => Math.max(largest, Math.abs(sum)), 0);
  return { ...sample, reach: (largestSum * sample.n) / rows };
}

/** The largest difference that one pair can have. */
function spanOf({ range, better }: Scale): number | undefined {
  if (!range) return undefined;
  const [low, high] = range;
  return typeof better === "object" ? Math.max(high - better.near, better.near - low) : high - low;
}
