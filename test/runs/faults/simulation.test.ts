import { expect, test } from "vitest";
import { BATCHES } from "../../../shared/runs/scorer/commit-batch.ts";
import { RUNS } from "../../../shared/runs/store.ts";
import { simulate } from "./simulation.ts";
import { ignoringConditions, missingFaults, overSeeds, type World } from "./world.ts";

const SCHEDULES = 300;

const simulateAll = (sabotage?: (world: World) => void) =>
  overSeeds(SCHEDULES, (seed) => simulate(seed, sabotage));

test("under any schedule of faults a run ends, is announced, and counts each row once", async () => {
  const outcomes = await simulateAll();
  expect(new Set(outcomes.map(({ ending }) => ending))).toEqual(
    new Set(["succeeded", "stalled", "cancelled"]),
  );
  expect(missingFaults(outcomes)).toEqual([]);
}, 180_000);

test.each([BATCHES, RUNS])("it catches commits to %s that ignore their condition", async (broken) => {
  await expect(simulateAll(ignoringConditions(broken))).rejects.toThrow(/^seed \d+/);
});
