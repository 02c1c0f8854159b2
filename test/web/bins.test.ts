import { expect, test } from "vitest";
import { comparisonOf } from "../../shared/results/query/conditions.ts";
import { randomAt } from "../../shared/stats/random.ts";
import { distributionOf } from "../../shared/stats/tally.ts";
import { binsOf } from "../../shared/web/browser/charts/bins.ts";

const drawn = (score: (share: number) => number) =>
  Array.from({ length: 2000 }, (_, i) => score(randomAt(i)));

test.each<[string, number[], [number, number] | undefined]>([
  ["hundredths", drawn((x) => Math.round(100 * x) / 100), [0, 1]],
  ["ratings", drawn((x) => Math.ceil(5 * x)), [1, 5]],
  ["means of ratings", drawn((x) => 1 + Math.round(20 * x) / 5), [1, 5]],
  ["percentages", drawn((x) => Math.round(100 * x)), [0, 100]],
  ["a scale around zero", drawn((x) => Math.round(20 * x - 10) / 10), [-1, 1]],
  ["counts without a range", drawn((x) => Math.round(3000 * x ** 3)), undefined],
  ["signed scores without a range", drawn((x) => Math.round(4000 * x - 2000) / 1000), undefined],
])("a bar's limits hold exactly its rows, for %s", (_, scores, range) => {
  const { bins } = binsOf(distributionOf(Float64Array.from(scores), range), range ?? null);
  for (const { rows, limits } of bins.filter((bin) => bin.rows > 0)) {
    const tests = limits.map((limit) => comparisonOf(...limit));
    const within = scores.filter((score) => tests.every((meets) => meets(score)));
    expect({ limits, rows: within.length }).toEqual({ limits, rows });
  }
});
