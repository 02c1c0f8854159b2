import { expect, test } from "vitest";
import { passesGate } from "../../shared/stats/fall.ts";
import { passRate, seeded, share, twoRuns } from "./simulation.ts";

function failures(from: number, to: number, rows: number) {
  const random = seeded(rows);
  return share(400, () => !passesGate(twoRuns(passRate(from), passRate(to), rows, random)));
}

test.each([200, 2000])("an unchanged system of %d rows fails at most 5%% of the time", (rows) => {
  expect(failures(0.5, 0.5, rows)).toBeLessThanOrEqual(0.05);
});

test.each([
  [5, 0.8],
  [30, 0.98],
])("on %d rows a fall from 0.85 to 0.5 is caught with a chance of over %d", (rows, least) => {
  expect(failures(0.85, 0.5, rows)).toBeGreaterThan(least);
});
