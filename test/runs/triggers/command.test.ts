import { expect, test } from "vitest";
import { z } from "zod";
import { defineMetric } from "../../../shared/metrics/metric.ts";
import { requireRun, variantRunsOf } from "../../../shared/runs/store.ts";
import { summaryOf } from "../../../shared/runs/summary.ts";
import { resumeOrStart } from "../../../shared/runs/triggers/command.ts";
import { retryRun } from "../../../shared/runs/triggers/retry.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { Refusal } from "../../../shared/util/errors.ts";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

async function withWeights() {
  const state = { weights: "first", isBroke: false };
  const weighed = defineMetric({
    name: "weighed",
    description: "",
    options: z.strictObject({ weights: z.string().optional() }),
    create: ({ weights }) => ({
      kind: "neural",
      inputs: [],
      signature: { weights },
      pin: async () => ({ weights: state.weights }),
      score: async () => (state.isBroke ? Promise.reject(new Refusal("budget_exhausted", "spent")) : 1),
    }),
  });
  const world = stages({ settings: { ...settingsOf({}), customMetrics: [weighed] } });
  const inbox = world.runtime.bucket("inbox");
  await inbox.write("a.jsonl", '{"response":"a"}');
  const sources = [(await inbox.stat("a.jsonl"))!];
  const run = (budget_usd: number) =>
    resumeOrStart(world.runtime, {
      sources,
      spec: { budget_usd, metrics: [{ metric: "weighed" }] },
      useCache: true,
    });
  return { ...world, state, run };
}

test("a resumed run takes the new budget, and keeps what it had pinned", async () => {
  const { run, drain, waiting, state, runtime } = await withWeights();
  const { id } = (await run(1)).run;
  const wake = [waiting.splice(0)];
  await drain(() => wake.pop() ?? []);
  state.weights = "second";
  expect(await run(2)).toMatchObject({ resumed: true, run: { id, spec: { budget_usd: 2 } } });
  await drain();
  const ended = await requireRun(runtime.store, id);
  expect(ended).toMatchObject({ rows: 1, failedRows: 0 });
  expect(ended.frozen!.metrics[0]!.signature).toContain("weights:first");
});

test.each([true, false])(
  "a run that ran out of budget continues only if its input is kept (%s)",
  async (isKept) => {
    const { run, drain, state, runtime } = await withWeights();
    state.isBroke = true;
    await run(1);
    await drain();
    if (!isKept) runtime.bucket("work").objects.clear();
    expect(await run(2)).toMatchObject({ resumed: isKept, run: { attempt: isKept ? 2 : 1 } });
  },
);

test.each([
  [{ budget_usd: 3, judge: { rpm: 5 } }, true],
  [{ columns: { reference: "response" } }, false],
])("the command continues a retry by hand with %j: %s", async (change, resumed) => {
  const { run, drain, state, runtime } = await withWeights();
  state.isBroke = true;
  const { id } = (await run(1)).run;
  await drain();
  const { spec } = await requireRun(runtime.store, id);
  await retryRun(runtime, id, { spec: { ...spec, ...change }, foreground: true });
  expect(await run(2)).toMatchObject({ resumed, run: { attempt: resumed ? 2 : 1 } });
});

test("a resumed run still slices by a column that has a metric's name, and not by the score", async () => {
  const { runtime, drain, waiting, notifications } = stages();
  const inbox = runtime.bucket("inbox");
  const row = { response: "a", reference: "a" };
  await inbox.write("a.jsonl", jsonl([{ ...row, exact_match: "yes" }, row]));
  const spec = { metrics: [{ metric: "exact_match" }], slice_by: ["exact_match"] };
  const command = { sources: [(await inbox.stat("a.jsonl"))!], spec, useCache: true };
  await resumeOrStart(runtime, command);
  const wake = [waiting.splice(0)];
  await drain(() => wake.pop() ?? []);
  expect((await resumeOrStart(runtime, command)).resumed).toBe(true);
  await drain();
  const { slices } = await summaryOf(runtime, await requireRun(runtime.store, notifications[0].data.run_id));
  expect(Object.keys(slices!.exact_match!).sort()).toEqual(["(none)", "yes"]);
});

test("a resumed matrix passes a new service tier on to its variants", async () => {
  const models = { a: () => "a", b: () => "b" };
  const { runtime, drain, waiting } = stages({ settings: settingsOf({}, { models }) });
  const inbox = runtime.bucket("inbox");
  await inbox.write("a.jsonl", '{"prompt":"Which?","reference":"a"}');
  const sources = [(await inbox.stat("a.jsonl"))!];
  async function tiersAfter(more: object) {
    const spec = {
      metrics: [{ metric: "exact_match" }],
      matrix: { model: ["custom:a", "custom:b"] },
      ...more,
    };
    const { run } = await resumeOrStart(runtime, { sources, spec, useCache: true });
    await drain(() => waiting.splice(0).filter(({ topic }) => topic === TOPICS.wakes));
    const variants = await variantRunsOf(runtime.store, await requireRun(runtime.store, run.id));
    return variants.map((variant) => [variant!.id, variant!.spec.service_tier]);
  }
  const before = await tiersAfter({ service_tier: "flex" });
  expect(before.map(([, tier]) => tier)).toEqual(["flex", "flex"]);
  expect(await tiersAfter({ service_tier: "standard" })).toEqual(before.map(([id]) => [id, "standard"]));
});

test("an interrupted run whose work files are gone gives way to a new one", async () => {
  const { run, drain, waiting, runtime } = await withWeights();
  await run(1);
  const wake = [waiting.splice(0)];
  await drain(() => wake.pop() ?? []);
  runtime.bucket("work").objects.clear();
  expect((await run(1)).resumed).toBe(false);
});

test("resuming does not get a budget past the highest allowed", async () => {
  const { run } = await withWeights();
  await run(1);
  await expect(run(501)).rejects.toThrow("EVALWEIR_MAX_BUDGET_USD");
});

test("only the spec's own rates may differ, not a user's property of that name", async () => {
  const { runtime } = stages();
  const inbox = runtime.bucket("inbox");
  await inbox.write("a.jsonl", '{"response":"{}"}');
  const sources = [(await inbox.stat("a.jsonl"))!];
  const resumes = async (type: string, more = {}) => {
    const metrics = [{ metric: "json_schema", schema: { properties: { rpm: { type } } } }];
    return (await resumeOrStart(runtime, { sources, spec: { metrics, ...more }, useCache: true })).resumed;
  };
  expect(await resumes("number")).toBe(false);
  expect(await resumes("number", { judge: { rpm: 5 }, rpm: 5, max_calls: 9 })).toBe(true);
  expect(await resumes("string")).toBe(false);
});

test("no run mixes two versions of the code behind a custom metric", async () => {
  const metrics = [{ name: "mine", score: () => 1 }];
  const version = (moduleHash: string) => ({ ...settingsOf({}, { metrics }), moduleHash });
  const { runtime, redeploy, drain, waiting } = stages({ settings: version("first") });
  await runtime.bucket("inbox").write("a.jsonl", '{"response":"a"}');
  const sources = [(await runtime.bucket("inbox").stat("a.jsonl"))!];
  const run = () =>
    resumeOrStart(runtime, { sources, spec: { metrics: [{ metric: "mine" }] }, useCache: true });
  const { id } = (await run()).run;
  const wake = [waiting.splice(0)];
  await drain(() => wake.pop() ?? []);
  redeploy(version("second"));
  expect((await run()).resumed).toBe(false);
  await drain();
  expect((await requireRun(runtime.store, id)).stop?.code).toBe("metric_changed");
});
