// Measures the coverage of every interval, and the gate's errors and power. Exits with 1 if a goal is missed.
import {
  correctedCoverage,
  equalCorpora,
  groupedRuns,
  meanCoverage,
  passRate,
  ratings,
  seeded,
  share,
  skewed,
  twoRuns,
  UNBOUNDED,
  type Scores,
} from "../test/stats/simulation.ts";
import { checkGoal, sized } from "./support/measure.ts";

const random = seeded(1);
const SIZES = [30, 200, 2000];
const MIDDLING = ratings(10, 20, 40, 20, 10);
const GOOD = ratings(2, 3, 10, 35, 50);
const EXCELLENT = ratings(2, 1, 1, 6, 90);
const MID_SCALE: Scores[] = [passRate(0.5), MIDDLING, skewed(1.5)];
const ALL = [...MID_SCALE, ...[0.85, 0.95, 0.99, 0.999].map(passRate), GOOD, EXCELLENT, skewed(9), UNBOUNDED];
const FALLS: [Scores, Scores][] = [
  [passRate(0.85), passRate(0.8)],
  [passRate(0.85), passRate(0.7)],
  [passRate(0.99), passRate(0.95)],
  [GOOD, ratings(4, 6, 15, 35, 40)],
  [skewed(3), skewed(4)],
];

const percent = (value: number): string => `${(100 * value).toFixed(1)}%`;
const trials = (count: number): number => sized(count, 2);
const trialsAt = (rows: number): number => trials(rows > 200 ? 4000 : 10_000);

function goal(met: boolean, text: string): string {
  return checkGoal(met) ? text : `${text} MISSED`;
}

const coverage = (value: number): string => goal(value >= 0.93, percent(value));

function table<Case>(
  title: string,
  cases: Case[],
  nameOf: (item: Case) => string,
  cell: (item: Case, size: number) => string,
  sizes = SIZES,
): void {
  console.log(`\n${title}`);
  const rowOf = (item: Case): object => Object.fromEntries(sizes.map((size) => [size, cell(item, size)]));
  console.table(Object.fromEntries(cases.map((item) => [nameOf(item), rowOf(item)])));
}

const nameOf = ({ name }: Scores): string => name;
const fallName = ([from, to]: [Scores, Scores]): string => `${from.name} to ${to.mean}`;

table("Mean, by rows: coverage (plain t's coverage), width over t's", ALL, nameOf, (scores, rows) => {
  const result = meanCoverage(scores, rows, trialsAt(rows), random);
  const narrow = rows < 2000 || !MID_SCALE.includes(scores) || result.width <= 1.1;
  return `${coverage(result.coverage)} (${percent(result.tCoverage)}), ${goal(narrow, `${result.width.toFixed(2)}x`)}`;
});

table(
  "Paired difference, by rows: coverage; how often max_drop passes a drop of its size",
  FALLS,
  fallName,
  ([from, to], rows) => {
    const runs = Array.from({ length: trialsAt(rows) }, () => twoRuns(from, to, rows, random));
    const passed = runs.filter((run) => run.possibleDrop! <= from.mean - to.mean).length / runs.length;
    return `${coverage(runs.filter((run) => run.covered).length / runs.length)}; ${goal(passed <= 0.05, percent(passed))}`;
  },
);

table(
  "Gate on an unchanged system, by rows: failures with one metric; with ten",
  ALL,
  nameOf,
  (scores, rows) =>
    [1, 10]
      .map((metrics) => {
        const worse = (): boolean => twoRuns(scores, scores, rows, random, metrics).verdict === "worse";
        const failures = share(trials(rows > 200 ? 500 : 2000), () => share(metrics, worse) > 0);
        return goal(failures <= 0.05, percent(failures));
      })
      .join("; "),
);

table(
  "Gate's power (an unpaired t test's), by rows: with one metric; as one of ten",
  FALLS,
  fallName,
  ([from, to], rows) =>
    [1, 10]
      .map((metrics) => {
        const runs = Array.from({ length: trials(2000) }, () => twoRuns(from, to, rows, random, metrics));
        const paired = runs.filter((run) => run.verdict === "worse").length / runs.length;
        const unpaired = runs.filter((run) => run.unpairedWorse).length / runs.length;
        return `${percent(paired)} (${percent(unpaired)})`;
      })
      .join("; "),
);

table(
  "Rows in groups, by groups: coverage",
  ["grouped", "ungrouped"] as const,
  String,
  (method, groups) => {
    const covered = share(trials(4000), () => groupedRuns(groups, random)[method]);
    return method === "grouped" ? coverage(covered) : percent(covered);
  },
  [5, 10, 30, 200],
);

table(
  "Corpus score of an unchanged system, by rows: coverage; gate failures",
  ["precision"],
  String,
  (_, rows) => {
    const verdicts = Array.from(
      { length: trials(rows > 200 ? 400 : 2000) },
      () => equalCorpora(rows, random).verdict,
    );
    const shareOf = (verdict: string): number =>
      verdicts.filter((each) => each === verdict).length / verdicts.length;
    return `${coverage(shareOf("inconclusive"))}; ${goal(shareOf("worse") <= 0.05, percent(shareOf("worse")))}`;
  },
);

table(
  "Corrected mean of 1,000 rows, by labels: coverage, width over that of the labels alone",
  [passRate(0.5), passRate(0.9), GOOD].flatMap((truth) =>
    [0.05, 0.3, 0.9].map((leniency) => ({ truth, leniency })),
  ),
  ({ truth, leniency }) => `${truth.name}, judge waves through ${percent(leniency)}`,
  ({ truth, leniency }, labels) => {
    const result = correctedCoverage(truth, leniency, labels, trials(3000), random);
    return `${coverage(result.coverage)}, ${result.width.toFixed(2)}x`;
  },
  [10, 30, 100, 300],
);
