import { expect, test } from "vitest";
import { mergeSketches, quantileOf, sketchOf } from "../../shared/stats/quantiles.ts";

test("few values give NumPy's quantiles, and none give null", () => {
  const sketch = sketchOf(Float64Array.of(4, NaN, 0, 1, 1, 10), 1000);
  expect([0, 0.5, 0.95, 1].map((share) => quantileOf(sketch, share))).toEqual([
    0,
    1,
    expect.closeTo(8.8),
    10,
  ]);
  expect(quantileOf(sketchOf(Float64Array.of(NaN), 1000), 0.5)).toBeNull();
});

test.each([
  [1000, 0.01],
  [200, 0.05],
])("a sketch of %i bins, merged from batches, is within %f", (size, error) => {
  const values = Float64Array.from({ length: 20_001 }, (_, i) => 0.03 * 100 ** ((i * Math.SQRT2) % 1));
  const sketch = Array.from({ length: 41 }, (_, i) =>
    sketchOf(values.subarray(500 * i, 500 * (i + 1)), size),
  ).reduce(mergeSketches);
  expect(sketch.bins.length).toBeLessThanOrEqual(size);
  const sorted = values.toSorted();
  for (let rank = 0; rank <= 20_000; rank += 100)
    expect(Math.abs(quantileOf(sketch, rank / 20_000)! / sorted[rank]! - 1)).toBeLessThan(error);
});
