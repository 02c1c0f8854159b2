import { expect, test } from "vitest";
import { correctedOverCases, passRate, repeatedCases, seeded, share } from "./simulation.ts";

test.each([false, true])("intervals over repeated cases cover the mean; uneven sizes: %s", (uneven) => {
  const random = seeded(1);
  const covered = (way: "byCase" | "byRow") =>
    share(1000, () => repeatedCases(passRate(0.85), 50, { alike: 1, uneven }, random)[way]);
  expect(covered("byCase")).toBeGreaterThanOrEqual(0.93);
  expect(covered("byRow")).toBeLessThan(0.6);
});

test.each([true, false])("so does the corrected mean; whole cases are labelled: %s", (wholeCases) => {
  const random = seeded(1);
  expect(share(600, () => correctedOverCases(300, wholeCases, random))).toBeGreaterThanOrEqual(0.93);
});
