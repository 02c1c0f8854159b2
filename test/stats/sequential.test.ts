import { expect, test } from "vitest";
import { roundsOf } from "../../shared/stats/sequential.ts";
import { layoutOf, rates, systemsOf, untilGate } from "./sampling.ts";
import { passRate, seeded } from "./simulation.ts";

test("rounds grow by half from 100 cases, and the last takes them all", () => {
  expect(roundsOf(600)).toEqual([100, 150, 225, 337, 506, 600]);
  expect(roundsOf(100)).toEqual([100]);
});

async function gates(rows: number, fall: number, trials: number, tolerated?: number) {
  const random = seeded(5);
  const layout = await layoutOf(rows, false, random);
  const outcomes = Array.from({ length: trials }, () =>
    untilGate(layout, systemsOf(layout, passRate(0.85), fall, {}, random), tolerated),
  );
  return rates(outcomes, -fall);
}

test.each([0, 0.05])("a fall of %d is told from a tolerance of 0.02 on a tenth of the rows", async (fall) => {
  const { rows, agreement } = await gates(20_000, fall, 40, 0.02);
  expect(rows).toBeLessThanOrEqual(2000);
  expect(agreement).toBeGreaterThanOrEqual(0.95);
});

test.each([0.02, undefined])(
  "a fall at the edge of tolerate: %s gets the verdict of every row",
  async (tolerated) => {
    const { rows, agreement } = await gates(2000, tolerated ?? 0.01, 200, tolerated);
    expect(rows).toBe(2000);
    expect(agreement).toBeGreaterThanOrEqual(0.95);
  },
);
