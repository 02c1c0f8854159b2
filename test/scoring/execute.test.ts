import { expect, test } from "vitest";
import { Row } from "../../shared/dataset/rows/row.ts";
import { execute, openServices } from "../../shared/scoring/execute.ts";
import { cachedPlan, planOf } from "../../shared/scoring/plan.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { fakeMetric } from "../fakes/metrics.ts";
import { stages } from "../support/stages.ts";

const withMetric = (metric: object) => ({ ...settingsOf({}), customMetrics: [fakeMetric("mine", metric)] });

test("once a computed metric refuses, no row of its batch keeps a score", async () => {
  const score = ({ index }: Row) => {
    if (index === 2) throw new Refusal("bad_spec", "the pattern is too slow");
    return 1;
  };
  const { runtime, drop, drain, latest } = stages({ settings: withMetric({ kind: "computed", score }) });
  await runtime.bucket("inbox").write("evalweir.json", '{"metrics": ["mine"]}');
  await drop("a.jsonl", '{"response": "a"}\n'.repeat(4));
  await drain();
  expect(await latest("a.jsonl")).toMatchObject({
    run: { status: "failed", error: { code: "bad_spec" }, failed_rows: 4 },
    statistics: { mine: { scored: 0, failures: { not_run: 4 } } },
  });
});

test("executions that share services share their signal, by which neural metrics batch rows", async () => {
  const signals = new Set();
  const score = async (_: Row, { signal }: { signal: AbortSignal }) => signals.add(signal).size;
  const { runtime } = stages({ settings: withMetric({ kind: "neural", score }) });
  const billing = {
    account: "test",
    generationScope: "",
    budget: { usd: 0, maxCalls: 0 },
    cache: { read: false, write: false },
  };
  const models = openServices(runtime, billing, new AbortController().signal);
  const plan = planOf({ metrics: [{ metric: "mine" }] }, runtime.settings);
  for (let i = 0; i < 2; i++) await execute(runtime, plan, [new Row({})], { models }, { add() {} });
  expect([...signals]).toEqual([models.signal]);
  expect(models.signal.aborted).toBe(false);
});

test("a run keeps its plan however many the Vertex AI API makes", () => {
  const { runtime } = stages();
  const specOf = (name: string) => ({ metrics: [{ metric: "exact_match", name }] });
  const plan = cachedPlan(runtime, "run", specOf("same"), "id");
  for (let i = 0; i < 300; i++) cachedPlan(runtime, "vertex", specOf(`m${i}`));
  expect(cachedPlan(runtime, "run", specOf("same"), "id")).toBe(plan);
});
