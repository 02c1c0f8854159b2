// Measures the drift detector beside a per-window threshold. Exits with 1 if a goal is missed.
import { isOpen, LEARNING_EVENTS, newDetector, type BoundedScale } from "../shared/stats/drift.ts";
import { mean, momentsOf, sampleStd } from "../shared/stats/moments.ts";
import { passRate, ratings, seeded, share, skewed, type Scores } from "../test/stats/simulation.ts";
import { feed, median } from "../test/stats/streams.ts";
import { checkGoal, sized } from "./support/measure.ts";

type Bounded = Scores & BoundedScale;

const random = seeded(1);
const STREAMS = sized(200, 1);
const EVENTS = 100_000;
const WINDOW = 200;
/** The rest of a stream after a change in the middle; also the length of the outage. */
const HALF = EVENTS / 2;

const PASSING = passRate(0.85);
const RATED = ratings(2, 3, 10, 35, 50);
const failing = (rate: number): Bounded => ({
  ...passRate(rate),
  name: `failed share ${rate}`,
  better: "lower",
});

function goal(met: boolean, value: number): number | string {
  return checkGoal(met) ? value : `${value} MISSED`;
}

const sampleOf = (scores: Scores, length: number) =>
  momentsOf(Float64Array.from({ length }, () => scores.at(random())));

/** The events until a window's mean is three standard errors worse than the learned baseline. */
function windowDelay(from: Bounded, to: Scores, events: number): number {
  const baseline = sampleOf(from, LEARNING_EVENTS);
  const margin = (3 * sampleStd(baseline)!) / Math.sqrt(WINDOW);
  const sign = from.better === "lower" ? 1 : -1;
  for (let seen = WINDOW; seen <= events; seen += WINDOW) {
    if (sign * (mean(sampleOf(to, WINDOW))! - mean(baseline)!) > margin) return seen;
  }
  return Infinity;
}

function steady(scores: Bounded, baseline?: number): object {
  const alerts = (): boolean => feed(newDetector(scores, baseline), scores, EVENTS, random).length > 0;
  const alerted = Math.round(STREAMS * share(STREAMS, alerts));
  const byWindow = (): boolean => windowDelay(scores, scores, EVENTS) < Infinity;
  return {
    scores: scores.name,
    baseline: baseline ?? "learned",
    detector: goal(alerted <= 2, alerted),
    window: baseline === undefined ? Math.round(STREAMS * share(STREAMS, byWindow)) : "",
  };
}

function outage(from: Bounded, to: Scores, longestDelay = Infinity): object {
  const streams = Array.from({ length: STREAMS }, () => {
    const detector = newDetector(from);
    feed(detector, from, HALF, random);
    const during = feed(detector, to, HALF, random);
    const after = feed(detector, from, HALF, random);
    return { during, after, stuck: isOpen(detector) };
  });
  const delay = median(streams.map(({ during }) => during[0]?.after ?? Infinity));
  const flapped = streams.filter(({ during, after }) => during.length > 1 || after.length > 1).length;
  const stuck = streams.filter((stream) => stream.stuck).length;
  return {
    change: `${from.name} to ${to.mean}`,
    delay: goal(delay <= longestDelay, delay),
    "window's delay": median(streams.map(() => windowDelay(from, to, HALF))),
    "error in start": median(
      streams.map(({ during }) => Math.abs((during[0]?.since ?? Infinity) - HALF - 1)),
    ),
    "resolved after": median(streams.map(({ after }) => after[0]?.after ?? Infinity)),
    flapped: goal(flapped <= 2, flapped),
    "never resolved": goal(stuck <= 2, stuck),
  };
}

console.log(`Steady streams of ${EVENTS} events that raised an alert, of ${STREAMS}`);
console.table([
  steady(PASSING),
  steady(PASSING, 0.85),
  steady(RATED),
  steady(skewed(3)),
  steady(failing(0.002)),
]);

console.log(`\nA change that lasts ${HALF} events: medians in events, then streams of ${STREAMS}`);
console.table([
  outage(PASSING, passRate(0.8)),
  outage(PASSING, passRate(0.7), 300),
  outage(PASSING, passRate(0.5)),
  outage(RATED, ratings(4, 6, 15, 35, 40)),
  outage(RATED, ratings(10, 10, 20, 30, 30)),
  outage(failing(0), failing(0.05)),
  outage(failing(0), failing(1)),
]);
