/**
 * The stopping rules of a sample that grows in rounds. They ask what scoring every row would show, so their intervals
 * are of a finite population, and they spend the error rate evenly over the looks (Bonferroni's correction).
 */
import { fallLimit } from "./fall.ts";
import { criticalValue, type Interval, type Range } from "./interval.ts";
import type { Moments } from "./moments.ts";
import type { PairedDifference } from "./paired.ts";

const FIRST_ROUND = 100;
const GROWTH = 1.5;

/** One look at a sample. */
export interface Look {
  /** The share of the dataset's rows that the sample holds. */
  share: number;
  /** How many tests share the error rate: the looks that the run may take, times the checks at each. */
  tests: number;
}

/** The sample's size after each round. The last round takes all that is left. */
export function roundsOf(cases: number): number[] {
  const sizes: number[] = [];
  for (let size = FIRST_ROUND; size < cases; size *= GROWTH) sizes.push(Math.floor(size));
  return [...sizes, cases];
}

/** True if the interval reaches no further from the mean than this share of the scale. */
export function isWithin(
  share: number,
  interval: Interval | null,
  { n, sum, min, max }: Moments,
  range?: Range,
): boolean {
  if (!interval) return false;
  // A scale with no range reaches from 0 to the extremes seen. Scores that are all 0 are taken for a pass rate.
  const span = range ? range[1] - range[0] : Math.max(0, max!) - Math.min(0, min!) || 1;
  return interval.every((end) => Math.abs(end - sum / n) <= share * span);
}

/** How many standard errors the figure of all rows may lie from the sample's. */
function errorsAt({ share, tests }: Look, cases: number): number {
  return criticalValue(1 - 0.05 / tests, Math.max(1, cases - 1)) * Math.sqrt(1 - share);
}

/** How far the mean of all rows may lie below and above the sample's, given the sample's 95% interval. */
export function meanMargins(mean: number, [low, high]: Interval, cases: number, look: Look): Interval {
  const factor = errorsAt(look, cases) / criticalValue(0.95, Math.max(1, cases - 1));
  return [factor * (mean - low), factor * (high - mean)];
}

/**
 * Whether all rows would pass `passesGate`, or undefined if the sample leaves that open. `doubt` is a further share of
 * the scale by which their fall may differ.
 */
export function wholePassesGate(
  found: PairedDifference,
  look: Look,
  tolerated?: number,
  doubt = 0,
): boolean | undefined {
  if (!found.adjusted) return undefined;
  // All rows are `worse` once the fall passes the half-width of their own, narrower interval.
  const significant = ((found.adjusted[1] - found.adjusted[0]) / 2) * Math.sqrt(look.share);
  const large = fallLimit({ ...found, cases: found.cases / look.share }) ?? Infinity;
  return wholeFallIsWithin(found, look, tolerated ?? Math.min(significant, large), doubt);
}

/** Whether all rows would rule out a drop of this size, or undefined if the sample leaves that open. */
export function wholeRulesOutDrop(
  found: PairedDifference,
  look: Look,
  drop: number,
  doubt = 0,
): boolean | undefined {
  if (found.possibleDrop === null) return undefined;
  const margin = (found.possibleDrop - found.fall) * Math.sqrt(look.share);
  return wholeFallIsWithin(found, look, drop - margin, doubt);
}

function wholeFallIsWithin(
  { fall, cautiousError, cases, span }: PairedDifference,
  look: Look,
  limit: number,
  doubt: number,
): boolean | undefined {
  if (!cautiousError) return undefined;
  const margin = errorsAt(look, cases) * cautiousError + doubt * span;
  return Math.abs(fall - limit) > margin ? fall < limit : undefined;
}
