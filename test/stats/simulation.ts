// Seeded experiments that the tests run briefly and bench/ runs in full.
import { addCorpusPair, compareCorpus, newCorpusPairs } from "../../shared/stats/bootstrap.ts";
import { GroupedValues } from "../../shared/stats/clusters.ts";
import { correctedMean } from "../../shared/stats/corrected-mean.ts";
import { addPoint, newJoint } from "../../shared/stats/correlation.ts";
import { criticalValue, meanInterval, type Interval, type Range } from "../../shared/stats/interval.ts";
import {
  addValue,
  mean,
  momentsOf,
  NO_MOMENTS,
  sampleStd,
  type Moments,
} from "../../shared/stats/moments.ts";
import { addPair, comparePairs, newPairs } from "../../shared/stats/paired.ts";
import { randomAt } from "../../shared/stats/random.ts";

export type Random = () => number;

export function seeded(seed: number): Random {
  let place = Math.floor(randomAt(seed) * 2 ** 32);
  return () => randomAt(place++);
}

export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

export interface Scores {
  name: string;
  mean: number;
  range?: Range;
  /** The score at a quantile. */
  at(quantile: number): number;
}

export function passRate(rate: number): Scores & { range: Range } {
  return { name: `pass rate ${rate}`, mean: rate, range: [0, 1], at: (q) => (q >= 1 - rate ? 1 : 0) };
}

export function ratings(...percents: number[]): Scores & { range: Range } {
  const table = percents.flatMap((percent, i) => Array.from({ length: percent }, () => i + 1));
  const mean = table.reduce((sum, rating) => sum + rating) / 100;
  return { name: `1-5, mean ${mean}`, mean, range: [1, 5], at: (q) => table[Math.floor(q * 100)]! };
}

export function skewed(power: number): Scores & { range: Range } {
  const mean = 1 / (power + 1);
  return { name: `skewed, mean ${mean}`, mean, range: [0, 1], at: (q) => q ** power };
}

export const UNBOUNDED: Scores = { name: "exponential, no range", mean: 1, at: (q) => -Math.log(1 - q) };

export function share(trials: number, happens: () => boolean): number {
  let count = 0;
  for (let trial = 0; trial < trials; trial++) if (happens()) count++;
  return count / trials;
}

const covers = ([low, high]: Interval, value: number): boolean => low <= value && value <= high;
const widthOf = ([low, high]: Interval): number => high - low;

function tInterval(moments: Moments): Interval {
  const margin = (criticalValue(0.95, moments.n - 1) * sampleStd(moments)!) / Math.sqrt(moments.n);
  return [mean(moments)! - margin, mean(moments)! + margin];
}

export function meanCoverage(scores: Scores, rows: number, trials: number, random: Random) {
  const values = new Float64Array(rows);
  const sums = { covered: 0, tCovered: 0, width: 0, tWidth: 0 };
  for (let trial = 0; trial < trials; trial++) {
    for (let row = 0; row < rows; row++) values[row] = scores.at(random());
    const moments = momentsOf(values);
    const ours = meanInterval(moments, scores.range)!;
    const plain = tInterval(moments);
    sums.covered += Number(covers(ours, scores.mean));
    sums.tCovered += Number(covers(plain, scores.mean));
    sums.width += widthOf(ours);
    sums.tWidth += widthOf(plain);
  }
  return {
    coverage: sums.covered / trials,
    tCoverage: sums.tCovered / trials,
    width: sums.width / sums.tWidth,
  };
}

/** Two systems on the same rows: on four rows in five both score at the same quantile. */
export function twoRuns(baseline: Scores, candidate: Scores, rows: number, random: Random, comparisons = 1) {
  const pairs = newPairs(baseline);
  const [a, b] = [{ ...NO_MOMENTS }, { ...NO_MOMENTS }];
  for (let row = 0; row < rows; row++) {
    const quantile = random();
    const before = baseline.at(quantile);
    const after = candidate.at(random() < 0.8 ? quantile : random());
    addPair(pairs, before, after);
    addValue(a, before);
    addValue(b, after);
  }
  const paired = comparePairs(pairs, comparisons)!;
  const unpairedError = Math.sqrt((a.m2 + b.m2) / (rows - 1) / rows);
  return {
    ...paired,
    covered: covers(paired.ci95!, candidate.mean - baseline.mean),
    unpairedWorse: paired.difference < -criticalValue(1 - 0.05 / comparisons, 2 * rows - 2) * unpairedError,
  };
}

/** Systems that are equal on average, but differ by group. Groups have 1 to 20 rows. */
export function groupedRuns(groups: number, random: Random) {
  const [grouped, ungrouped] = [newPairs({}), newPairs({})];
  for (let group = 0; group < groups; group++) {
    const effect = normal(random);
    for (let left = 1 + Math.floor(20 * random() ** 2); left > 0; left--) {
      const difference = effect + normal(random);
      addPair(grouped, 0, difference, group);
      addPair(ungrouped, 0, difference);
    }
  }
  const holds = (interval: Interval | null): boolean => !interval || covers(interval, 0);
  return {
    grouped: holds(comparePairs(grouped, 1)!.ci95),
    ungrouped: holds(comparePairs(ungrouped, 1)!.ci95),
  };
}

export const PRECISION = { corpus: ([matches, words]: readonly number[]) => matches! / words! };

/** A corpus score of two equal systems, which give the same answer on half the rows. */
export function equalCorpora(rows: number, random: Random) {
  const state = newCorpusPairs();
  for (let row = 0; row < rows; row++) {
    const words = 1 + Math.floor(60 * random() ** 2);
    const counts = () => [Math.round(words * random() ** 2), words];
    const baseline = counts();
    addCorpusPair(state, baseline, random() < 0.5 ? baseline : counts());
  }
  return compareCorpus(state, PRECISION, 1)!;
}

/** A lenient judge of 1,000 rows: it gives the top score to a share of them, whatever their label. */
export function correctedCoverage(
  truth: Scores,
  leniency: number,
  labels: number,
  trials: number,
  random: Random,
) {
  const sums = { covered: 0, width: 0, labelsWidth: 0 };
  for (let trial = 0; trial < trials; trial++) {
    const labelled = newJoint();
    const unlabelled = { ...NO_MOMENTS };
    for (let row = 0; row < 1000; row++) {
      const label = truth.at(random());
      const score = random() < leniency ? truth.range![1] : label;
      if (row < labels) addPoint(labelled, score, label);
      else addValue(unlabelled, score);
    }
    const { ci95 } = correctedMean(labelled, unlabelled, truth.range)!;
    sums.covered += Number(covers(ci95, truth.mean));
    sums.width += widthOf(ci95);
    sums.labelsWidth += widthOf(meanInterval(labelled.y, truth.range)!);
  }
  return { coverage: sums.covered / trials, width: sums.width / sums.labelsWidth };
}

/** Whether the mean's interval covers it. A share `alike` of a case's rows have the case's own score. */
export function repeatedCases(
  scores: Scores,
  cases: number,
  { alike, uneven }: { alike: number; uneven: boolean },
  random: Random,
) {
  const values = new GroupedValues();
  for (let group = 0; group < cases; group++) {
    const own = scores.at(random());
    for (let left = uneven ? 1 + Math.floor(20 * random() ** 2) : 20; left > 0; left--)
      values.add(random() < alike ? own : scores.at(random()), group);
  }
  // With under two effective cases there is no interval, which claims nothing.
  const holds = (interval: Interval | null): boolean => !interval || covers(interval, scores.mean);
  return {
    byCase: holds(meanInterval(values.moments, scores.range, 0.95, values.sample())),
    byRow: holds(meanInterval(values.moments, scores.range)),
  };
}

/** Whether the corrected mean covers a pass rate of 0.5, where the five rows of each of 200 cases are alike. */
export function correctedOverCases(labels: number, wholeCases: boolean, random: Random): boolean {
  const joint = newJoint();
  const labelled: { score: number; label: number; group: number }[] = [];
  const unlabelled = new GroupedValues();
  for (let group = 0; group < 200; group++) {
    const label = Number(random() < 0.5);
    const score = random() < 0.2 ? 1 : label;
    for (let row = 0; row < 5; row++) {
      if (wholeCases ? 5 * group < labels : random() < labels / 1000) {
        labelled.push({ score, label, group });
        addPoint(joint, score, label);
      } else unlabelled.add(score, group);
    }
  }
  const { ci95 } = correctedMean(joint, unlabelled.moments, [0, 1], {
    labelled,
    unlabelled,
  })!;
  return covers(ci95, 0.5);
}
