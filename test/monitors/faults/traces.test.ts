import { expect, test } from "vitest";
import { MONITOR_COLLECTIONS } from "../../../shared/monitors/collections.ts";
import { ignoringConditions, type World } from "../../runs/faults/world.ts";
import { simulateTraces } from "./traces.ts";

async function simulateAll(schedules: number, sabotage?: (world: World) => void) {
  const endings = new Set();
  for (let seed = 1; seed <= schedules; seed++) {
    const { ending } = await simulateTraces(seed, sabotage).catch((cause) => {
      throw new Error(`seed ${seed}: ${cause.message}`, { cause });
    });
    endings.add(ending);
  }
  return endings;
}

test("under any schedule of faults each trace is one row, and no span outlives the retention", async () => {
  expect(await simulateAll(30)).toEqual(new Set(["all whole", "delayed"]));
}, 180_000);

test("it catches commits to pieces that ignore their condition", async () => {
  await expect(simulateAll(300, ignoringConditions(MONITOR_COLLECTIONS.pieces))).rejects.toThrow(/^seed \d+/);
}, 180_000);
