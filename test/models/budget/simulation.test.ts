import { expect, test } from "vitest";
import { MODEL_COLLECTIONS } from "../../../shared/models/store.ts";
import type { Store } from "../../../shared/ports/store.ts";
import { viewOf } from "../../fakes/processes.ts";
import { simulate } from "./simulation.ts";

const seeds = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

test("the bill stays within the budget, and the usage covers it", async () => {
  const outcomes = await Promise.all(seeds(12).map((seed) => simulate(seed)));
  expect(outcomes.reduce((sum, { calls }) => sum + calls, 0)).toBeGreaterThan(100);
  expect(outcomes.some(({ kills }) => kills > 0)).toBe(true);
  expect(outcomes.some(({ wasStopped }) => wasStopped)).toBe(true);
});

test.each([
  [MODEL_COLLECTIONS.budgets, /^the (bill|calls) passed/],
  [MODEL_COLLECTIONS.usage, /^usage/],
])("the simulation catches a store that loses the writes to %s", async (lost, complaint) => {
  const tamper = (store: Store) =>
    viewOf(store, { commit: async (writes) => writes[0]!.collection === lost || store.commit(writes) });
  const outcomes = await Promise.allSettled(seeds(6).map((seed) => simulate(seed, tamper)));
  const complaints = outcomes.flatMap((outcome) =>
    outcome.status === "rejected" ? [outcome.reason.message] : [],
  );
  expect(complaints).toContainEqual(expect.stringMatching(complaint));
});
