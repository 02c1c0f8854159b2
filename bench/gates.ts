// Measures the gate's errors and power, and the coverage of intervals over repeated cases. Exits with 1 if a goal is missed.
import { passesGate } from "../shared/stats/fall.ts";
import {
  correctedOverCases,
  passRate,
  repeatedCases,
  type Scores,
  seeded,
  share,
  skewed,
  twoRuns,
} from "../test/stats/simulation.ts";
import { percent } from "./support/measure.ts";
import { coverage, fallName, FALLS, goal, GOOD, nameOf, table, trials } from "./support/simulation-tables.ts";

const random = seeded(2);
const ROWS = [5, 30, 200, 2000];
const SCORES = [passRate(0.5), passRate(0.85), GOOD, skewed(3)];
const LARGE_FALLS: [Scores, Scores][] = [
  [passRate(0.85), passRate(0.5)],
  [passRate(1), passRate(0)],
];

function failures(from: Scores, to: Scores, rows: number, metrics = 1): number {
  const fails = (): boolean => !passesGate(twoRuns(from, to, rows, random, metrics));
  return share(trials(metrics > 1 ? 300 : 1000), () => share(metrics, fails) > 0);
}

table(
  "Gate on an unchanged system, by rows: failures with one metric; with ten",
  SCORES,
  nameOf,
  (scores, rows) =>
    [1, 10]
      .map((metrics) => failures(scores, scores, rows, metrics))
      .map((rate) => goal(rows < 200 || rate <= 0.05, percent(rate)))
      .join("; "),
  ROWS,
);

table(
  "Gate on a fall, by rows: how often it is caught",
  [...FALLS, ...LARGE_FALLS],
  fallName,
  ([from, to], rows) => percent(failures(from, to, rows)),
  ROWS,
);

table(
  "Mean over repeated cases, by cases: coverage (with rows taken as independent)",
  SCORES.flatMap((scores) =>
    [0.5, 1].flatMap((alike) => [false, true].map((uneven) => ({ scores, alike, uneven }))),
  ),
  ({ scores, alike, uneven }) => `${scores.name}, ${uneven ? "1-20" : 20} rows, ${percent(alike)} alike`,
  ({ scores, ...shape }, cases) => {
    const runs = Array.from({ length: trials(2000) }, () => repeatedCases(scores, cases, shape, random));
    const shareOf = (way: "byCase" | "byRow"): number => runs.filter((run) => run[way]).length / runs.length;
    return `${coverage(shareOf("byCase"))} (${percent(shareOf("byRow"))})`;
  },
  [10, 50],
);

table(
  "Corrected mean over 200 cases of 5 rows, by labels: coverage",
  ["whole cases", "single rows"] as const,
  (way) => `${way} are labelled`,
  (way, labels) =>
    coverage(share(trials(1000), () => correctedOverCases(labels, way === "whole cases", random))),
  [30, 100, 300],
);
