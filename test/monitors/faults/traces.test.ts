import { expect, test } from "vitest";
import { MONITOR_COLLECTIONS } from "../../../shared/monitors/collections.ts";
import { ignoringConditions, overSeeds } from "../../runs/faults/world.ts";
import { simulateTraces } from "./traces.ts";

test("under any schedule of faults each trace is one row, and no span outlives the retention", async () => {
  const outcomes = await overSeeds(30, (seed) => simulateTraces(seed));
  expect(new Set(outcomes.map(({ ending }) => ending))).toEqual(new Set(["all whole", "delayed"]));
}, 180_000);

test("it catches commits to pieces that ignore their condition", async () => {
  const broken = (seed: number) => simulateTraces(seed, ignoringConditions(MONITOR_COLLECTIONS.pieces));
  // Few schedules show this fault, so the search starts at one that did.
  await expect(overSeeds(300, broken, 22)).rejects.toThrow(/^seed \d+/);
}, 180_000);
