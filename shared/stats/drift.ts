/** The drift detector, which watches a stream of scores for a mean that has become worse than its baseline. */
import { Refusal } from "../util/errors.ts";
import { newBets, updateBets, shiftOf, type Bets } from "./betting-test.ts";
import { meanInterval, type Interval, type Range } from "./interval.ts";
import { addValue, mean, NO_MOMENTS, type Moments } from "./moments.ts";
import type { Scale } from "./scale.ts";

export interface BoundedScale extends Scale {
  range: Range;
}

/** The detector's state, which monitors store as JSON. */
export interface Detector {
  scale: BoundedScale;
  events: number;
  /** Null while it is being learned. */
  baseline: number | null;
  learned: Moments;
  /** A test for each direction in which the score can get worse. */
  sides: OneSidedTest[];
}

interface OneSidedTest {
  /** The end of the scale that is bad. Scores count as their badness: 1 at this end, 0 at the other. */
  bad: "low" | "high";
  /** The highest mean badness that the baseline allows. */
  limit: number;
  open: boolean;
  /** Tests for a rise in badness while the alert is closed, and for a fall while it is open. */
  bets: Bets;
}

export interface AlertChange {
  alert: "opened" | "resolved";
  /** The `at` of the event with which the change most likely began. */
  since: number;
  /** The number and the mean of the scores from that event on. */
  events: number;
  mean: number;
}

export const LEARNING_EVENTS = 2000;
/** For a two-sided interval: each end is wrong 0.5% of the time. */
const BASELINE_CONFIDENCE = 0.99;
/** The lowest limit on badness. Without it, one bad event would raise an alert against a perfect baseline. */
const LEAST_LIMIT = 0.001;

/** The baseline is an exact mean, or a sample such as a run's; left out, it is learned from the first events. */
export function newDetector({ range, better }: BoundedScale, baseline?: number | Moments): Detector {
  const detector = {
    scale: { range, better },
    events: 0,
    baseline: null,
    learned: { ...NO_MOMENTS },
    sides: [],
  };
  if (baseline !== undefined) setBaseline(detector, baseline);
  return detector;
}

/** Adds the next score, in place. `at` labels the event, say with its time; by default, with its number from 1. */
export function observe(detector: Detector, score: number, at = detector.events + 1): AlertChange | null {
  const { range } = detector.scale;
  if (!Number.isFinite(score)) throw new RangeError("A detector needs a score");
  const bounded = Math.min(range[1], Math.max(range[0], score));
  detector.events++;
  if (detector.baseline === null) {
    addValue(detector.learned, bounded);
    if (detector.learned.n === LEARNING_EVENTS) setBaseline(detector, detector.learned);
    return null;
  }

  const wasOpen = isOpen(detector);
  let change: AlertChange | null = null;
  for (const test of detector.sides) {
    const badness = badnessOf(bounded, test.bad, range);
    const proven = updateBets(test.bets, test.open ? 1 - badness : badness, detector.events, at);
    if (proven) change = toggleAlert(test, range) ?? change;
  }
  return isOpen(detector) === wasOpen ? null : change;
}

export function isOpen({ sides }: Detector): boolean {
  return sides.some((test) => test.open);
}

function toggleAlert(test: OneSidedTest, [low, high]: Range): AlertChange | null {
  const shift = shiftOf(test.bets);
  const badness = test.open ? 1 - shift.mean : shift.mean;
  if (test.open && badness > test.limit) {
    // Better, but not yet good: resolving now would only open the alert again.
    test.bets = newBets(test.bets.line);
    return null;
  }
  test.open = !test.open;
  test.bets = newBets(test.open ? 1 - recoveryLine(test.limit, badness) : test.limit);
  return {
    ...shift,
    alert: test.open ? "opened" : "resolved",
    mean: test.bad === "high" ? low + badness * (high - low) : high - badness * (high - low),
  };
}

/**
 * The badness under which an alert resolves. It is a little above the limit, since a return to the limit itself
 * could never be significant. It is at most halfway to the level that raised the alert, or a small lasting drop
 * would count as a recovery.
 */
function recoveryLine(limit: number, alarming: number): number {
  const slack = Math.max(0.01, 0.1 * Math.sqrt(limit * (1 - limit)));
  return limit + Math.min(slack, (alarming - limit) / 2);
}

function setBaseline(detector: Detector, baseline: number | Moments): void {
  const { range, better = "higher" } = detector.scale;
  const center = typeof baseline === "number" ? baseline : mean(baseline);
  const plausible: Interval | null =
    typeof baseline === "number" ? [baseline, baseline] : meanInterval(baseline, range, BASELINE_CONFIDENCE);
  if (center === null || plausible === null) {
    throw new Refusal(
      "bad_baseline",
      "The baseline has fewer than two scores. Use a larger run, or a number.",
    );
  }
  if (!(center >= range[0] && center <= range[1])) {
    throw new Refusal("bad_baseline", `The baseline ${center} must lie between ${range[0]} and ${range[1]}.`);
  }

  const testAt = (bad: OneSidedTest["bad"], score: number): OneSidedTest => {
    const limit = Math.max(LEAST_LIMIT, badnessOf(score, bad, range));
    return { bad, limit, open: false, bets: newBets(limit) };
  };
  detector.baseline = center;
  if (typeof better === "object") {
    const distance = Math.max(...plausible.map((end) => Math.abs(end - better.near)));
    detector.sides = [testAt("low", better.near - distance), testAt("high", better.near + distance)];
  } else {
    detector.sides = [better === "higher" ? testAt("low", plausible[0]) : testAt("high", plausible[1])];
  }
}

function badnessOf(score: number, bad: OneSidedTest["bad"], [low, high]: Range): number {
  return (bad === "high" ? score - low : high - score) / (high - low);
}
