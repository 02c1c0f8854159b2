import { expect, test } from "vitest";
import { addCorpusPair, compareCorpus, newCorpusPairs } from "../../shared/stats/bootstrap.ts";
import { addPair, comparePairs, newPairs } from "../../shared/stats/paired.ts";
import { equalCorpora, PRECISION, seeded, share } from "./simulation.ts";

// With one word a row the corpus score is a mean, whose interval is known. Sorted rows must not narrow it.
test.each([
  { rows: 1000, size: 1 },
  { rows: 100_000, size: 1 },
  { rows: 100_000, size: 10 },
])("gives the t interval on $rows sorted rows in groups of $size", ({ rows, size }) => {
  const [corpus, pairs] = [newCorpusPairs(), newPairs({})];
  for (let i = 0; i < rows; i++) {
    const group = size > 1 ? Math.floor(i / size) : undefined;
    addCorpusPair(corpus, [0.6, 1], [i / rows, 1], group);
    addPair(pairs, 0.6, i / rows, group);
  }
  const result = compareCorpus(JSON.parse(JSON.stringify(corpus)), PRECISION, 1)!;
  const { difference, ci95 } = comparePairs(pairs, 1)!;
  expect(result).toMatchObject({ pairs: rows, difference: expect.closeTo(difference, 9), verdict: "worse" });
  expect((result.ci95![1] - result.ci95![0]) / (ci95![1] - ci95![0])).toBeCloseTo(1, 1);
  // The same figures a second time, and only the verdict depends on the direction.
  expect(compareCorpus(corpus, { ...PRECISION, better: "lower" }, 1)).toEqual({
    ...result,
    verdict: "better",
  });
});

test("decides nothing from no rows, equal rows or one changed row", () => {
  const state = newCorpusPairs();
  expect(compareCorpus(state, PRECISION, 1)).toBeNull();
  for (let i = 0; i < 20; i++) addCorpusPair(state, [i, 20], [i, 20]);
  expect(compareCorpus(state, PRECISION, 1)).toMatchObject({ difference: 0, verdict: "same" });
  addCorpusPair(state, [20, 20], [0, 20]);
  expect(compareCorpus(state, PRECISION, 1)).toMatchObject({ ci95: null, verdict: "inconclusive" });
});

test("rarely calls an equal system worse", () => {
  const random = seeded(1);
  expect(share(200, () => equalCorpora(30, random).verdict === "worse")).toBeLessThanOrEqual(0.05);
});
