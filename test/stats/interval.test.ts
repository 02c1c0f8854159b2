import { expect, test } from "vitest";
import { criticalValue, meanInterval } from "../../shared/stats/interval.ts";
import { momentsOf } from "../../shared/stats/moments.ts";
import { meanCoverage, passRate, ratings, seeded, skewed, UNBOUNDED } from "./simulation.ts";

const rows = (length: number, score: (i: number) => number) =>
  momentsOf(Float64Array.from({ length }, (_, i) => score(i)));

test.each([
  [0.95, 1, 12.70620474],
  [0.95, 29, 2.04522964],
  [0.999, 999, 3.30029244],
])("the t quantile at %d with %d degrees is SciPy's", (confidence, degrees, expected) => {
  expect(criticalValue(confidence, degrees)).toBeCloseTo(expected, 6);
});

test("the t quantile with two degrees is its closed form, to twelve places", () => {
  expect(criticalValue(0.95, 2)).toBeCloseTo(0.95 * Math.sqrt(2 / (1 - 0.95 ** 2)), 12);
});

test("is SciPy's t interval on many mid-scale rows", () => {
  const scores = rows(1000, (i) => ((i * 37) % 101) / 100);
  expect(meanInterval(scores, [0, 1])).toEqual([expect.closeTo(0.481984, 4), expect.closeTo(0.518216, 4)]);
});

test("needs two rows", () => {
  expect(meanInterval(rows(1, () => 1))).toBeNull();
});

test.each([[[0, 1] as const], [undefined]])("thirty passes leave doubt, with the range %j", (range) => {
  const passes = rows(30, () => 1);
  expect(meanInterval(passes, range)).toEqual([expect.closeTo(0.9, 1), 1]);
});

test("holds the mean and stays in range even at low confidence", () => {
  const lowest = rows(3, () => 1);
  expect(meanInterval(lowest, [1, 5], 0.1)![0]).toBe(1);
});

test.each([passRate(0.95), passRate(0.99), ratings(2, 1, 1, 6, 90), skewed(9), UNBOUNDED])(
  "covers $name",
  (scores) => {
    for (const size of [30, 200]) {
      expect(meanCoverage(scores, size, 2000, seeded(size)).coverage).toBeGreaterThanOrEqual(0.93);
    }
  },
);

test("equal scores with no range get no interval, rather than one of no width", () => {
  expect(meanInterval(momentsOf(Float64Array.of(7, 7, 7)))).toBeNull();
});
