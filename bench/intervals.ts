// Measures the coverage of every interval, and the verdicts' errors and power. Exits with 1 if a goal is missed.
import {
  correctedCoverage,
  equalCorpora,
  groupedRuns,
  meanCoverage,
  passRate,
  seeded,
  share,
  twoRuns,
} from "../test/stats/simulation.ts";
import { percent } from "./support/measure.ts";
import {
  ALL,
  coverage,
  fallName,
  FALLS,
  goal,
  GOOD,
  MID_SCALE,
  nameOf,
  table,
  trials,
  trialsAt,
} from "./support/simulation-tables.ts";

const random = seeded(1);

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
  "Verdict on an unchanged system, by rows: worse with one metric; with ten",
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
  "Verdict's power (an unpaired t test's), by rows: with one metric; as one of ten",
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
