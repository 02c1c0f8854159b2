import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { toSpecAndSettings } from "../../shared/library/arguments.ts";
import {
  PairwiseMetric,
  type Progress,
  Refusal,
  TrajectorySingleToolUse,
} from "../../shared/library/index.ts";
import { sentencePairs } from "../support/rows.ts";
import { agreeable, answers, choice, codes, column, library, UNSET } from "./support.ts";

test("the arguments reach the run, and those of evaluate win", async () => {
  const { task } = await library();
  const result = await task({
    dataset: { out: ["a", "b"], gold: ["a", "c"], team: ["x", "y"] },
    metrics: [{ metric: "exact_match", name: "same" }],
    metricColumnMapping: { reference: "gold" },
    experiment: "first",
    experimentRun: "v1",
    sliceBy: ["team"],
    gate: { require: { "same/mean": ">= 0.9" } },
  }).evaluate({
    responseColumnName: "out",
    experiment: "second",
    experimentRunName: "v2",
    sliceBy: undefined,
  });

  expect(result.summaryMetrics).toMatchObject({ row_count: 2, "same/mean": 0.5 });
  expect(result.metadata).toEqual({ experiment: "second", experiment_run: "v2" });
  expect(result.slices!.team!.x!.summary_metrics["same/mean"]).toBe(1);
  expect(result.gate!.passed).toBe(false);
  expect(existsSync(`${result.run.output}/report.html`)).toBe(true);
});

test("the rate and the time to retry become those of the judge", () => {
  const { spec, settings } = toSpecAndSettings({
    judge: { samples: 1 },
    evaluationServiceQps: 2.5,
    retryTimeout: 9,
    env: UNSET,
  });
  expect(spec.judge).toEqual({ samples: 1, rpm: 150 });
  expect(settings.models.quotaWaitMs).toBe(9000);
});

const versus = (metric: string, baselineModel: any) =>
  new PairwiseMetric({
    metric,
    baselineModel,
    metricPromptTemplate: "{baseline_model_response} or {response}",
  });

test.each([
  [{ promptTemplat: "{prompt}" }, "bad_spec", "prompt_template"],
  [{ evaluationServiceQps: 0 }, "bad_spec", "evaluationServiceQps"],
  [{ metrics: ["blue"] }, "bad_spec", 'did you mean "bleu"'],
  [{ metrics: "bleu" }, "bad_spec", "must be a list"],
  [{ metrics: [versus("a", "openai:x"), versus("b", "openai:y")] }, "bad_spec", "same baselineModel"],
  [{ metrics: ["bleu"] }, "missing_column", "reference"],
  [{ model: () => "again" }, "bad_spec", "already have a response"],
  [{ env: { GEMINI_API_KEY: "wrong" } }, "bad_credentials", "GEMINI_API_KEY"],
  [{ budgetUsd: 0 }, "budget_exhausted", "budget_usd"],
])("with %o nothing is evaluated, and the task throws", async (options: any, code, words) => {
  const { evaluate } = await library({ key: "right" });
  const error = await evaluate({ dataset: answers("a"), metrics: ["fluency"], ...options }).catch(
    (error) => error,
  );
  expect(error).toBeInstanceOf(Refusal);
  expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
});

test("a run that stops early returns what it has, with the cause", async () => {
  const { evaluate } = await library();
  const judge = { model: "openai:judge", samples: 1 };
  const result = await evaluate({
    dataset: answers("a", "b", "c"),
    metrics: ["fluency"],
    judge,
    maxCalls: 2,
  });
  expect(result.run).toMatchObject({ status: "partial", error: { code: "budget_exhausted" } });
  expect(result.statistics.fluency).toMatchObject({ scored: 2, failures: { not_run: 1 } });
});

test("functions stand for both models, and each evaluation asks them anew", async () => {
  const { task } = await library({ reply: ({ prompt }) => choice(/new.*old/s.test(prompt) ? "A" : "B") });
  const asked: string[] = [];
  const evaluation = task({
    dataset: { city: ["Ghent"] },
    metrics: [versus("better", (prompt: string) => `old: ${prompt}`)],
    promptTemplate: "Describe {city}.",
    model: async (prompt) => `new: ${asked.push(prompt)}`,
  });
  const [first, second] = [await evaluation.evaluate(), await evaluation.evaluate()];
  expect(first.metricsTable[0]).toMatchObject({
    response: "new: 1",
    baseline_model_response: "old: Describe Ghent.",
    "better/pairwise_choice": "CANDIDATE",
  });
  expect(column(second, "response")).toEqual(["new: 2"]);
  expect(asked).toEqual(["Describe Ghent.", "Describe Ghent."]);
  expect(second.run.id).not.toBe(first.run.id);
});

test("an agent's trajectory is scored; its throw, or a row with no prompt, costs one row", async () => {
  const { evaluate } = await library();
  const result = await evaluate({
    dataset: { prompt: ["pay", "look", "crash", null] },
    metrics: [new TrajectorySingleToolUse({ toolName: "pay", name: "paid" })],
    runnable(prompt) {
      if (prompt === "crash") throw new Error("no connection");
      return { response: "Done.", trajectory: [{ tool_name: prompt, tool_input: {} }] };
    },
  });
  expect(column(result, "paid/score")).toEqual([1, 0, null, null]);
  expect(codes(result, "paid").slice(2)).toEqual(["model_error", "model_error"]);
});

test("progress ends at the number of rows", async () => {
  const { evaluate } = await library();
  const seen: Progress[] = [];
  const { run } = await evaluate({
    dataset: sentencePairs(9000),
    onProgress: (progress) => seen.push(progress),
  });
  expect(seen[0]!.rows).toBe(0);
  expect(seen.at(-1)).toEqual({ runId: run.id, rows: 9000, totalRows: 9000 });
});

test("a signal cancels the run, which keeps its scores", async () => {
  const { evaluate, space } = await library({
    reply: (request) => (request.prompt.includes("stuck") ? { hang: true } : agreeable(request)),
  });
  const controller = new AbortController();
  const reason = new Error("enough");
  const options = { dataset: answers("a", "stuck"), metrics: ["fluency"], signal: controller.signal };
  const onProgress = ({ rows }: Progress) => rows > 0 && controller.abort(reason);
  await expect(evaluate({ ...options, onProgress })).rejects.toBe(reason);
  await expect(evaluate(options)).rejects.toBe(reason);

  const runs = JSON.parse((await space.cli(["runs", "--json"])).stdout);
  expect(runs).toMatchObject([{ run: { status: "cancelled" }, statistics: { fluency: { scored: 1 } } }]);
});

test("tasks at the same time in one home keep their own functions and rows", async () => {
  const { evaluate } = await library();
  const words = ["lock", "weir", "sluice", "dam"];
  const results = await Promise.all(
    words.map((word) =>
      evaluate({ dataset: { prompt: ["Name one."] }, model: () => word, metrics: ["fluency"] }),
    ),
  );
  expect(results.flatMap((result) => column(result, "response"))).toEqual(words);
  expect(results.map(({ run }) => run.status)).toEqual(words.map(() => "succeeded"));
});

test("the table is read only when it is asked for", async () => {
  const { evaluate } = await library();
  const result = await evaluate({ dataset: sentencePairs(3) });
  rmSync(result.run.output, { recursive: true });
  expect(result.summaryMetrics.row_count).toBe(3);
  expect(() => result.metricsTable).toThrow("result.json");
});

test("a task's rpm does not slow another task's function", async () => {
  const { task } = await library();
  const dataset = Array.from({ length: 12 }, (_, id) => ({ prompt: `${id}`, reference: "a" }));
  const calls = { slow: 0, fast: 0 };
  const start = (name: keyof typeof calls, rpm?: number, signal?: AbortSignal) =>
    task({ dataset, metrics: ["exact_match"], model: () => (calls[name]++, "a"), rpm }).evaluate({ signal });
  const stop = new AbortController();
  const slow = start("slow", 2, stop.signal).catch(() => {});
  await expect.poll(() => calls.slow, { timeout: 30_000 }).toBe(1);
  await start("fast");
  stop.abort();
  await slow;
  expect(calls.fast).toBe(12);
  expect(calls.slow).toBeLessThan(3);
});
