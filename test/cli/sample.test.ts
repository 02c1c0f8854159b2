import { expect, onTestFinished, test, vi } from "vitest";
import { EvalTask } from "../../shared/library/index.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { jsonl, workspace } from "../support/workspace.ts";

function questions(env: Record<string, string>, spec: object) {
  const space = workspace(env);
  const rows = Array.from({ length: 2000 }, (_, i) => ({
    question: `Question ${i}`,
    reference: "yes",
    label: i % 2,
  }));
  space.write("d.jsonl", jsonl(rows));
  const generated = {
    model: "openai:m",
    rpm: 1e6,
    prompt_template: "Answer: {question}",
    metrics: ["exact_match"],
  };
  space.write("evalweir.yaml", JSON.stringify({ ...generated, ...spec }));
  return space;
}

test("a sample generates only its own rows, with their trials, and says so wherever its figures show", async () => {
  await using server = await startModelServer({ reply: () => "yes" });
  const gate = { require: { exact_match: "> 0.99" } };
  const { cli, read } = questions(server.env, { sample: 20, trials: 2, gate });
  const { stdout } = await cli(["run", "d.jsonl", "--out", "out"]);
  expect(server.calls).toHaveLength(40);
  const said = "a sample of 40 of 4,000 rows";
  expect(stdout).toContain(said);
  expect(stdout).toContain("too small to settle");
  expect(JSON.parse(read("out/result.json")).statistics.exact_match.cases).toBe(20);
  for (const format of ["markdown", "junit"])
    expect((await cli(["export", "out", "--format", format])).stdout).toContain(said);
  const calibrated = await cli(["calibrate", "out", "--metric", "exact_match", "--labels", "label"]);
  expect(calibrated.stdout).toContain(said);
  expect((await cli(["runs"])).stdout).toContain("40, sampled from 4,000");
});

test("a growing sample that ran out of calls resumes, and pays for no row twice", async () => {
  await using server = await startModelServer({ reply: () => "yes" });
  const spec = { sample: { until: "gate" }, gate: { require: { exact_match: "> 0.97" } } };
  const { evaluate } = questions(server.env, spec);
  const stopped = await evaluate(["d.jsonl", "--set", "max_calls=120"]);
  expect([stopped.status, stopped.summary.gate.passed, stopped.summary.run.sample.rows]).toEqual([
    3,
    false,
    150,
  ]);
  const { status, summary } = await evaluate(["d.jsonl"]);
  expect([status, summary.run.attempt]).toEqual([0, 2]);
  expect(summary.run.sample.rows).toBeLessThan(400);
  expect(server.calls).toHaveLength(summary.run.sample.rows);
});

test("the library samples a function's rows, and its usage is the tokens that the function reports", async () => {
  vi.stubEnv("EVALWEIR_PRICES", '{"custom:model": {"input": 1, "output": 10}}');
  onTestFinished(() => void vi.unstubAllEnvs());
  const result = await new EvalTask({
    dataset: Array.from({ length: 50 }, (_, id) => ({ id, prompt: "a" })),
    home: workspace().path("home"),
    metrics: ["cost"],
    sample: 10,
  }).evaluate({ model: () => ({ response: "a", input_tokens: 1000, output_tokens: 100 }) });
  expect([result.run.sample, result.metricsTable.length]).toEqual([{ rows: 10, of: 50 }, 10]);
  expect(result.run.usage).toMatchObject({ usd: 0.02, input_tokens: 10_000 });
  expect(result.summaryMetrics["cost/mean"]).toBeCloseTo(0.002, 9);
});

test("a dry run points a large run to a sample, and estimates one", async () => {
  const { cli } = questions({}, {});
  const dry = async (...options: string[]) => (await cli(["run", "d.jsonl", "--dry-run", ...options])).stdout;
  expect(await dry()).toContain("--set sample.within=0.02");
  expect(await dry("--set", "sample=50")).toMatch(/50, sampled from 2,000.*about 50,/s);
  expect(await dry("--set", "sample.within=0.02")).toContain("from 100 to all 2,000");
});
