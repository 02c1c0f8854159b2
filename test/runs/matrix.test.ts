/** A matrix through the real stages, on ports in memory. */
import { expect, test } from "vitest";
import { readJson } from "../../shared/ports/bucket.ts";
import { sweepRuns } from "../../shared/runs/sweeper.ts";
import { cancelRun, listRuns } from "../../shared/runs/store.ts";
import { handleRequest } from "../../shared/runs/triggers/request.ts";
import { retryRun } from "../../shared/runs/triggers/retry.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { stages } from "../support/stages.ts";

const ROWS = Array.from({ length: 40 }, (_, id) => ({ id, prompt: `Say ${id}`, reference: `${id}` }));

function setUp() {
  const calls: string[] = [];
  const model = (name: string, answer: (id: number) => string) => [
    name,
    ({ id }: any) => (calls.push(name), answer(id)),
  ];
  const state = { isDown: true };
  const models = Object.fromEntries([
    model("right", String),
    model("nearly", (id) => (id === 0 ? "no" : `${id}`)),
    model("half", (id) => (id % 2 ? "no" : `${id}`)),
    model("shy", (id) => (id < 3 ? (undefined as never) : `${id}`)),
    model("flaky", (id) => (state.isDown && id > 9 ? (undefined as never) : `${id}`)),
  ]);
  const world = stages({ settings: settingsOf({}, { models }) });
  const { runtime } = world;
  const settle = <T>(work: Promise<T>) => runtime.clock.run(work);
  const start = (names: string[], more = {}, rows = ROWS) => {
    const spec = {
      matrix: { model: names.map((name) => `custom:${name}`) },
      metrics: ["exact_match"],
      ...more,
    };
    return handleRequest(runtime, Buffer.from(JSON.stringify({ rows, spec })));
  };
  async function finish(take?: Parameters<typeof world.drain>[0]) {
    await settle(world.drain(take));
    const { summary } = world.notifications.at(-1).data;
    const { choice, variants } = summary.matrix ?? {};
    const nameOf = (id: string) =>
      variants.find((variant: any) => variant.id === id)?.name.replace("custom:", "");
    return {
      summary,
      text: choice?.text,
      ship: choice && nameOf(choice.ship),
      tied: choice?.tied.map(nameOf),
    };
  }
  return { ...world, calls, state, start, finish, settle };
}

test("a request's matrix names the best and its ties, and announces its end once", async () => {
  const { start, finish, notifications, runtime, calls } = setUp();
  const { id } = await start(["half", "nearly", "right"], { experiment: "e" });
  const { summary, ship, tied } = await finish();
  expect([ship, tied]).toEqual(["right", ["nearly"]]);
  expect(notifications).toMatchObject([{ data: { run_id: id, status: "succeeded" } }]);
  expect([calls.length, summary.run.usage.calls]).toEqual([120, 120]);
  const { runs } = await readJson<any>(runtime.bucket("results"), `runs/${id}/matrix.json`);
  expect(runs.map((run: any) => run.summary_metrics["exact_match/mean"])).toEqual([0.5, 0.975, 1]);
  expect(await listRuns(runtime.store, { experiment: "e" }, 10)).toHaveLength(3);
});

test("repeated messages and a lost wake-up change nothing", async () => {
  const { start, finish, drain, settle, waiting, runtime, calls, notifications } = setUp();
  const { id } = await start(["half", "right"]);
  let isStarted = false;
  const take = () => {
    const next = waiting.pop();
    if (!next) return [];
    if (next.message.attributes.run !== id) return [next, next];
    return isStarted ? take() : ((isStarted = true), [next, next]);
  };
  await settle(drain(take));
  expect(notifications).toEqual([]);
  await sweepRuns(runtime);
  expect((await finish()).ship).toBe("right");
  expect([calls.length, notifications.length]).toEqual([80, 1]);
});

test("a variant that lost rows is not shipped, and a retry runs only those rows", async () => {
  const { start, finish, runtime, calls, state } = setUp();
  const { id } = await start(["flaky", "half", "nearly"]);
  const first = await finish();
  expect([first.summary.run.status, first.ship, first.tied]).toEqual(["partial", "nearly", []]);
  await expect(retryRun(runtime, first.summary.matrix.variants[0].id)).rejects.toThrow(
    `matrix ${id}; retry that`,
  );

  [state.isDown, calls.length] = [false, 0];
  await retryRun(runtime, id);
  const { summary, ship } = await finish();
  expect([summary.run.status, ship, calls]).toEqual(["succeeded", "flaky", Array(30).fill("flaky")]);
});

test("failing on hard rows does not win a tie, and a choice says what it rests on", async () => {
  const { start, finish } = setUp();
  await start(["shy", "nearly"]);
  expect(await finish()).toMatchObject({ ship: "nearly", tied: ["shy"] });
  await start(["shy", "half"]);
  expect((await finish()).text).toContain('"custom:shy": exact_match 1.0000, with 3 failed rows.');
  await start(["right", "half"], { sample: 30 });
  const { text, summary } = await finish();
  expect(text).toContain("exact_match 1.0000, on a sample of 30 of 40 rows.");
  expect(summary.run.sample).toEqual({ rows: 60, of: 80 });
});

test("a request's sample stops growing although its cost is flat, and its notification says so", async () => {
  const { start, finish } = setUp();
  const rows = Array.from({ length: 400 }, () => ({ response: "a", reference: "a", cost_usd: 0.25 }));
  const spec = { matrix: undefined, metrics: ["exact_match", "cost"], sample: { within: 0.05 } };
  await start([], spec, rows.map((row, id) => ({ id, ...row })) as never);
  expect((await finish()).summary.run.sample).toEqual({ rows: 100, of: 400 });
});

test("variants share one limit, and nothing is chosen until all have finished", async () => {
  const { start, finish, runtime, calls } = setUp();
  const { id, spec } = await start(["half", "right"], { max_calls: 50 });
  const { summary, ship } = await finish();
  expect([calls.length, summary.run.error.code, ship]).toEqual([50, "budget_exhausted", undefined]);
  await retryRun(runtime, id, { spec: { ...spec, max_calls: 80 } });
  expect([(await finish()).ship, calls.length]).toEqual(["right", 80]);
});

test("cancelling a matrix stops its variants", async () => {
  const { start, finish, drain, settle, waiting, runtime, calls } = setUp();
  const { id } = await start(["half", "right"]);
  await settle(drain(() => (waiting[0]?.message.attributes.batch ? [] : waiting.splice(0, 1))));
  await cancelRun(runtime, id);
  const { summary } = await finish(() => waiting.splice(-1));
  expect([summary.run.status, summary.matrix.choice.ship, calls]).toEqual(["cancelled", null, []]);
});

test.each([
  [{ exact_match: "< 0.9" }, true, "half"],
  [{ exact_match: "> 1" }, false, undefined],
])("only a variant that passes the gate %j is shipped", async (require, passed, name) => {
  const { start, finish } = setUp();
  await start(["right", "half"], { gate: { require } });
  const { summary, ship } = await finish();
  expect([summary.gate.passed, ship]).toEqual([passed, name]);
});

test("variants that would sample different cases are refused", async () => {
  const { start, finish, calls } = setUp();
  const matrix = { model: ["custom:right"], prompt_template: ["{prompt}", "{prompt} at {price}"] };
  await start(
    [],
    { matrix, sample: 10 },
    ROWS.map(({ id, ...row }) => ({ ...row, price: id + 0.5 })) as never,
  );
  expect([(await finish()).summary.run.error.message, calls]).toEqual([expect.stringContaining("`id`"), []]);
});

test("too few rows give no choice", async () => {
  const { start, finish } = setUp();
  await start(["right", "half"], {}, ROWS.slice(0, 2));
  expect((await finish()).text).toBe("No choice: the variants have no rank in exact_match (too few pairs).");
});

test("one variant that cannot run refuses them all, before any call", async () => {
  const { start, finish, calls } = setUp();
  await start([], { matrix: { model: ["custom:right"], prompt_template: ["{prompt}", "{promt}"] } });
  expect((await finish()).summary.run.error.message).toMatch(/^prompt 2: the prompt needs the column promt/);
  await start(["right", "missing"]);
  expect([(await finish()).summary.run.error.code, calls]).toEqual(["unknown_model", []]);
});

test.each([
  [{ matrix: { model: ["custom:right"] } }, "2 to 24 combinations, not 1"],
  [{ matrix: { model: ["custom:right", "custom:right"] } }, "listed twice"],
  [{ matrix: { model: "custom:right" } }, "expected a list"],
  [{ matrix: { prompt_template: ["a", "b"] } }, "name a `model`"],
  [{ model: "custom:right" }, "both in the matrix and beside it"],
])("%j is refused", async (spec, message) => {
  await expect(setUp().start(["right", "half"], spec)).rejects.toThrow(message);
});
