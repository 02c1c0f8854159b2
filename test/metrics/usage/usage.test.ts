import { join } from "node:path";
import { expect, test } from "vitest";
import { startModelServer } from "../../fakes/model-server.ts";
import { jsonl, workspace } from "../../support/workspace.ts";

const EVALWEIR_PRICES = JSON.stringify({
  "openai:small": { input: 1, output: 2, cached: 0.5 },
  "openai:judge": { input: 100, output: 100 },
});

test("a log's latency and cost have quantiles, in slices too, and can be gated", async () => {
  const { write, evaluate, cli } = workspace({ EVALWEIR_PRICES, EVALWEIR_BATCH_ROWS: "7" });
  const lines = Array.from({ length: 21 }, (_, i) => `${i},${i / 10},10,${i},small,${i % 2}`);
  write("a.csv", ["id,latency_in_seconds,input_tokens,output_tokens,model,odd", ...lines].join("\n"));
  write(
    "evalweir.yaml",
    'metrics: [latency, cost]\nslice_by: [odd]\ngate: { require: { latency/p95: "< 1.5" } }',
  );
  const { summary, status } = await evaluate(["a.csv"]);
  expect(summary.summary_metrics).toMatchObject({
    "latency/p50": 1,
    "latency/p95": 1.9,
    "cost/mean": expect.closeTo(30e-6, 12),
    "cost/p95": expect.closeTo(48e-6, 12),
  });
  expect(summary.slices.odd[1].summary_metrics["latency/p95"]).toBeCloseTo(1.81);
  expect([status, summary.statistics.cost.better]).toEqual([1, "lower"]);
  expect((await cli(["run", "a.csv"])).stdout).toMatch(/cost\/p95 +0\.000048/);
});

test("what is unknown fails its row, and is never 0", async () => {
  const { write, evaluate } = workspace({ EVALWEIR_PRICES });
  const tokens = { model: "small", input_tokens: 10, output_tokens: 1 };
  const rows = [
    { latency_in_seconds: 0, cost_usd: 0.5 },
    { latency_in_seconds: -1, ...tokens, cached_tokens: 4 },
    { latency_in_seconds: "", ...tokens, model: "other" },
    { ...tokens, model: null },
    { ...tokens, output_tokens: null },
    { ...tokens, input_tokens: 0, output_tokens: 0 },
  ];
  const { result } = await evaluate([write("a.jsonl", jsonl(rows)), "--metrics", "latency,cost"]);
  const outcomes = (name: string) =>
    result.metrics_table.map((row: any) => row[`${name}/score`] ?? row[`${name}/reason`].split(":")[0]);
  expect(outcomes("latency").slice(0, 4)).toEqual([0, "not_a_number", "missing_column", "missing_column"]);
  expect(outcomes("cost")).toEqual([
    0.5,
    10e-6,
    "unknown_price",
    "unknown_price",
    "missing_column",
    "missing_column",
  ]);
});

test("a generated response's cost leaves out the judge, and a cached one keeps its cost and latency", async () => {
  let isBlocked = true;
  await using server = await startModelServer({
    latencyMs: 30,
    reply: ({ model, prompt }) =>
      model === "small"
        ? `Said ${prompt}`
        : isBlocked
          ? { blocked: true }
          : '{"explanation":"So.","score":4}',
  });
  const { write, read, evaluate, cli } = workspace({ ...server.env, EVALWEIR_PRICES });
  write(
    "evalweir.yaml",
    "model: openai:small\njudge: { model: openai:judge }\nmetrics: [latency, cost, fluency]",
  );
  const first = await evaluate([
    write("a.jsonl", jsonl([{ prompt: "one", cost_usd: 9 }, { prompt: "two" }])),
  ]);
  isBlocked = false;
  await cli(["retry", first.summary.run.id, "--out", "again"]);
  const again = JSON.parse(read("again/result.json"));
  expect(server.calls.filter(({ model }) => model === "small")).toHaveLength(2);
  expect(again.run.status).toBe("succeeded");
  again.metrics_table.forEach((row: any, i: number) => {
    expect(row["cost/score"]).toBeCloseTo((row.input_tokens + 2 * row.output_tokens) / 1e6, 12);
    expect(row["latency/score"]).toBeGreaterThan(0.02);
    expect(row["latency/score"]).toBe(first.result.metrics_table[i]["latency/score"]);
  });

  const unpriced = await cli(["run", "a.jsonl", "--set", "model=openai:other"]);
  expect([unpriced.status, unpriced.stderr]).toEqual([
    2,
    expect.stringContaining("cost needs the price of openai:other"),
  ]);
});

test("a cost that no row has a price for is refused before a judge is called", async () => {
  await using server = await startModelServer();
  const { write, cli } = workspace({ ...server.env, EVALWEIR_PRICES });
  const spec = write("cost.yaml", "judge: { model: openai:judge }\nmetrics: [fluency, cost]");
  const logged = { prompt: "a", response: "b", model: "other", input_tokens: 1, output_tokens: 1 };
  for (const [dataset, advice] of [
    [join(import.meta.dirname, "../../../examples/traces.jsonl"), "write { metric: cost, model: NAME }"],
    [write("a.jsonl", jsonl([logged])), "cost needs the price of other"],
  ] as const) {
    const { status, stderr } = await cli(["run", dataset, "--spec", spec]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
  }
  expect(server.calls).toEqual([]);
});

test("traces with no spec get latency", async () => {
  const { write, evaluate } = workspace();
  const traces = join(import.meta.dirname, "../../../examples/traces.jsonl");
  const { summary } = await evaluate([traces, "--spec", write("none.yaml", "{}")]);
  expect(Object.keys(summary.statistics)).toEqual(["latency"]);
  expect(summary.summary_metrics["latency/p50"]).toBeGreaterThan(0);
});
