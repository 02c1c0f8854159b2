import { expect, test } from "vitest";
import { MONITOR_COLLECTIONS } from "../../../shared/monitors/collections.ts";
import { ignoringConditions, missingFaults, overSeeds, type World } from "../../runs/faults/world.ts";
import { simulateMonitor } from "./simulation.ts";

const simulateAll = (schedules: number, sabotage?: (world: World) => void) =>
  overSeeds(schedules, (seed) => simulateMonitor(seed, sabotage));

test("under any schedule of faults each event counts once, alerts stay the same, and text is erased", async () => {
  const outcomes = await simulateAll(20);
  expect(missingFaults(outcomes)).toEqual([]);
}, 180_000);

const { monitors, windows, markers } = MONITOR_COLLECTIONS;

test.each([monitors, windows, markers])(
  "it catches commits to %s that ignore their condition",
  async (broken) => {
    await expect(simulateAll(300, ignoringConditions(broken))).rejects.toThrow(/^seed \d+/);
  },
  180_000,
);

test.each(["result.json", "summary.json"])(
  "it catches a write of %s that ignores its generation",
  async (file) => {
    const sabotage = ({ backend }: World) => {
      const results = backend.bucket("results");
      const write = results.write.bind(results);
      results.write = (name, content, options) => write(name, content, name.endsWith(file) ? {} : options);
    };
    await expect(simulateAll(300, sabotage)).rejects.toThrow(/^seed \d+/);
  },
  180_000,
);
