import { expect, test } from "vitest";
import { BudgetLease } from "../../../shared/models/budget/lease.ts";
import { readUsage } from "../../../shared/models/budget/usage.ts";
import type { SessionOptions } from "../../../shared/models/settings.ts";
import { readShared } from "../../../shared/models/store.ts";
import { DAY } from "../../../shared/util/clock.ts";
import { Refusal } from "../../../shared/util/errors.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { ManualClock, MemoryStore } from "../../fakes/memory-backend.ts";
import { askAll, GEMINI, OPENAI, rows, setUp, viewOf } from "../setup.ts";

/** A tenth of a cent a call. */
const reply = () => ({ text: "ok", tokens: { input: 0, output: 400 } });

async function inProcesses(
  { store, open }: Awaited<ReturnType<typeof setUp>>,
  each: Partial<SessionOptions>[],
  model = GEMINI,
) {
  const outcomes = each.map(async (options, index) => {
    const models = open({ store: viewOf(store), ...options });
    return askAll(models, rows(30, `process ${index}`), { model }).finally(() => models.close());
  });
  return (await Promise.all(outcomes)).flat();
}

const times = (count: number, usd: number, maxCalls = 0) =>
  Array.from({ length: count }, () => ({ budget: { usd, maxCalls } }));

test("four processes spend a budget to the end and no further; raising it pays only for the rest", async () => {
  const world = await setUp({ reply, speed: 10 });
  const outcomes = await inProcesses(world, times(4, 0.05));
  expect(new Set(outcomes)).toEqual(new Set(["ok", "Refusal budget_exhausted"]));
  expect(await readUsage(world.store, "run")).toMatchObject({ calls: 50, usd: 0.05, output_tokens: 20_000 });

  // A process that got through all of its rows sends one again, to check the model's version.
  const finished = [0, 30, 60, 90].filter((at) => outcomes.slice(at, at + 30).every((each) => each === "ok"));
  const calls = 120 + finished.length;
  expect(new Set(await inProcesses(world, times(4, 0.121)))).toEqual(new Set(["ok"]));
  expect(await readUsage(world.store, "run")).toMatchObject({ calls, cached: 50, usd: calls / 1000 });
  expect(world.server.calls).toHaveLength(calls);
});

test("the daily budget holds across runs", async () => {
  const world = await setUp({ reply, speed: 10, env: { EVALWEIR_DAILY_BUDGET_USD: "0.04" } });
  const outcomes = await inProcesses(world, [{ account: "a" }, { account: "b" }]);
  expect(new Set(outcomes)).toEqual(new Set(["ok", "Refusal daily_budget_exhausted"]));
  expect(world.server.calls).toHaveLength(40);
});

test("a model with no price gets exactly max_calls", async () => {
  const world = await setUp({ reply, speed: 10 });
  expect(await inProcesses(world, times(3, 0, 41), OPENAI)).toContain("Refusal budget_exhausted");
  expect(world.server.calls).toHaveLength(41);
});

test("a commit whose answer was lost counts once", async () => {
  const world = await setUp({ reply });
  const store = viewOf(world.store, { commit: async (writes) => (await world.store.commit(writes), false) });
  await inProcesses(world, [{ store }]);
  await inProcesses(world, times(2, 0.04));
  expect(await readUsage(world.store, "run")).toMatchObject({ calls: 40, usd: 0.04 });
});

test("many sessions of one process share their writes of a ledger, and each is counted", async () => {
  const clock = new ManualClock();
  const real = new MemoryStore(clock);
  let commits = 0;
  const store = viewOf(real, { commit: (writes) => (commits++, real.commit(writes)) });
  const state = new ProcessState();
  const sessions = Array.from({ length: 100 }, async () => {
    const lease = new BudgetLease({ store, clock, state }, ["day"]);
    (await lease.hold(request(1e6, 10))).settle(7);
    await lease.close();
  });
  await Promise.all(sessions);
  expect(await readShared(real, "model-budgets", "day")).toEqual({ spent: 700, leases: {}, lastCost: 7 });
  expect(commits).toBeLessThan(5);
});

function request(limit: number, most: number) {
  return {
    limits: [{ limit, refusal: () => new Refusal("spent", "") }],
    quote: () => ({ likely: 10, most }),
    signal: new AbortController().signal,
  };
}

function leases() {
  const clock = new ManualClock();
  const access = { store: new MemoryStore(clock), clock, state: new ProcessState() };
  return { clock, first: new BudgetLease(access, ["run"]), second: new BudgetLease(access, ["run"]) };
}

test("what another process has only reserved is waited for", async () => {
  const { clock, first, second } = leases();
  const hold = await first.hold(request(100, 100));
  const waiting = second.hold(request(100, 10));
  await clock.advance(30_000);
  hold.settle(10);
  await first.close();
  await expect(clock.run(waiting)).resolves.toHaveProperty("settle");
});

test("what a dead process had leased counts as spent", async () => {
  const { clock, first, second } = leases();
  await first.hold(request(100, 100));
  await expect(clock.run(second.hold(request(100, 10)))).rejects.toMatchObject({ code: "spent" });
});

test("a call after midnight is charged to the new day", async () => {
  const world = await setUp({ reply, speed: 1 });
  let skipped = 0;
  const models = world.open({ clock: { ...world.clock, now: () => world.clock.now() + skipped } });
  await askAll(models, rows(2, "before"));
  skipped = DAY;
  await askAll(models, rows(3, "after"));
  await models.close();
  const spentOn = async (day: string) =>
    (await readShared<{ spent: number }>(world.store, "model-budgets", `day-${day}`))?.spent;
  expect([await spentOn("2030-01-01"), await spentOn("2030-01-02")]).toEqual([2e6, 3e6]);
});
