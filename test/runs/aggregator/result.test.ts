import { expect, test } from "vitest";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

async function evaluate(spec: string, dataset: string) {
  const world = stages();
  await world.drop("evalweir.yaml", spec);
  await world.drop("a.jsonl", dataset);
  await world.drain();
  return world.latest("a.jsonl");
}

test("the summary has Vertex AI's published means and deviations", async () => {
  const { summary_metrics } = await evaluate(
    "metrics: [exact_match, bleu, rouge]",
    jsonl([
      { response: "Hello, how are you?", reference: "Hello, how are you?" },
      { response: "I'm good", reference: "I am good" },
      { response: "The cat lay on the mat.", reference: "The cat sat on the mat." },
    ]),
  );
  const published = {
    exact_match: [0.333333, 0.57735],
    bleu: [0.559627, 0.409623],
    rouge: [0.833333, 0.166667],
  };
  for (const [name, [mean, std]] of Object.entries(published)) {
    expect(summary_metrics[`${name}/mean`]).toBeCloseTo(mean!, 5);
    expect(summary_metrics[`${name}/std`]).toBeCloseTo(std!, 5);
  }
});

test("a bad line or a missing value fails that row alone, and widens the bounds", async () => {
  const lines = [
    '{"response":"a","reference":"a"}',
    "",
    "{oops",
    '{"response":"nan","reference":NaN}',
    '{"response":"a","reference":"b"}',
  ];
  const result = await evaluate("metrics: [exact_match]", lines.join("\n"));
  expect(result.run).toMatchObject({ status: "partial", failed_rows: 2 });
  expect(result.summary_metrics).toMatchObject({ row_count: 4, "exact_match/mean": 0.5 });
  expect(result.statistics.exact_match).toMatchObject({ scored: 2, failed: 2, bounds: [0.25, 0.75] });
  expect(result.metrics_table.map((row: any) => row["exact_match/score"])).toEqual([1, null, null, 0]);
  expect(result.metrics_table[1]["exact_match/reason"]).toContain("line 3");
  expect(result.metrics_table[2]).toMatchObject({
    "exact_match/status": "failed",
    "exact_match/reason": "missing_column: reference",
  });
});

test("mapped columns are read, and slices keep any value as text", async () => {
  const row = (language: unknown, text: string) => ({ language, output: { text }, gold: "a" });
  const { slices } = await evaluate(
    "metrics: exact_match\ncolumns: { response: output.text, reference: gold }\nslice_by: [language]",
    jsonl([row("de", "a"), row("de", "b"), row("__proto__", "a"), row(null, "b"), row(7, "a")]),
  );
  const means = Object.entries<any>(slices.language).map(([value, slice]) => [
    value,
    slice.summary_metrics["exact_match/mean"],
  ]);
  expect(means).toEqual([
    ["7", 1],
    ["de", 0.5],
    ["__proto__", 1],
    ["(none)", 0],
  ]);
});

test("a column that passes the slice limit late loses its slices, and the run nothing else", async () => {
  const rows = Array.from({ length: 6000 }, (_, i) => ({
    user: i < 5000 ? 0 : i,
    response: "a",
    reference: "a",
  }));
  const result = await evaluate("metrics: exact_match\nslice_by: user", jsonl(rows));
  expect(result).toMatchObject({ slices: { user: null }, run: { status: "succeeded" } });
});

test("totals too large for a document give the same figures", async () => {
  const rows = Array.from({ length: 9000 }, (_, i) => ({
    user: i % 450,
    response: `a b ${i % 2}`,
    reference: "a b 0",
  }));
  const result = await evaluate(
    "metrics: [exact_match, bleu, chrf, rouge_1, rouge_2, rouge_l]\nslice_by: user",
    jsonl(rows),
  );
  expect(Object.keys(result.slices.user)).toHaveLength(450);
  expect(result.slices.user["448"].summary_metrics).toMatchObject({ row_count: 20, "exact_match/mean": 1 });
  expect(result.summary_metrics["exact_match/mean"]).toBe(0.5);
});
