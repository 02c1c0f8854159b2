import { expect, test } from "vitest";
import { distributionOf } from "../../shared/stats/tally.ts";
import { binsOf } from "../../shared/web/browser/charts/bins.ts";
import { goodness, ticksOf } from "../../shared/web/browser/charts/scale.ts";
import { decimal } from "../../shared/web/browser/format.ts";

const binned = (scores: number[], range?: [number, number]) =>
  binsOf(distributionOf(new Float64Array(scores), range), range ?? null)
    .bins.filter(({ rows }) => rows > 0)
    .map(({ label, rows }) => `${label}: ${rows}`);

test.each([
  [
    [1, 5, 5],
    [1, 5],
    ["1: 1", "5: 2"],
  ],
  [
    [0, 0.01, 0.52, 0.99, 1],
    [0, 1],
    ["0 to 0.05: 2", "0.5 to 0.55: 1", "0.95 to 1: 2"],
  ],
  [
    [2, 2.1, 3.9],
    [1, 5],
    ["2 to 2.2: 2", "3.8 to 4: 1"],
  ],
  [[-3, -3, 4], undefined, ["−3: 2", "4: 1"]],
])("the scores %j on %j fall into their bins", (scores, range, bins) => {
  expect(binned(scores, range as [number, number])).toEqual(bins);
});

test("the rim of a radar is the best score, whichever way a metric points", () => {
  expect(goodness(4, [1, 5], "higher")).toBe(0.75);
  expect(goodness(5, [0, 25], "lower")).toBe(0.8);
  expect([-2, 0, 1].map((score) => goodness(score, [-2, 2], { near: 0 }))).toEqual([0, 1, 0.5]);
});

test("ticks are round and enclose the values", () => {
  expect(ticksOf([-3, 14])).toEqual([-5, 0, 5, 10, 15]);
  expect(ticksOf([0.5, 0.5 + 2 ** -53]).length).toBeLessThan(10);
});

test("a pass rate below 1 never reads as 1", () => {
  expect([0.9997, 1].map(decimal)).toEqual(["0.9997", "1.000"]);
});

test("neither a small number nor a missing one reads as zero", () => {
  expect([0.00004, -0.0002, 0, null].map(decimal)).toEqual(["0.00004", "−0.0002", "0.000", "–"]);
});
