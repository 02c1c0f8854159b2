import { expect, test } from "vitest";
import { revise } from "../../../cli/options/spec.ts";

test.each([
  ["metrics.contains.value=007", { metrics: [{ value: "007" }] }],
  ["metrics.0.value=[19.90, 42]", { metrics: [{ value: ["19.90", 42] }] }],
  ["metrics=[{ metric: contains, value: 007 }]", { metrics: [{ value: "007" }] }],
  ["budget_usd=2.50", { budget_usd: 2.5 }],
  ["gate.require.contains=>= 0.3", { gate: { require: { contains: ">= 0.3" } } }],
  ['gate.require.contains=">= 0.3"', { gate: { require: { contains: ">= 0.3" } } }],
  [String.raw`prompt_template="a\nb {q}"`, { prompt_template: "a\nb {q}" }],
  ["prompt_template='It''s {q}'", { prompt_template: "It's {q}" }],
  ["prompt_template=|\n  a\n  b {q}\n", { prompt_template: "a\nb {q}\n" }],
  ["prompt_template=Q: {q} #1", { prompt_template: "Q: {q} #1" }],
  ['prompt_template="{a}" or "{b}"', { prompt_template: '"{a}" or "{b}"' }],
  ['matrix.prompt_template=["a {q}", "b {q}"]', { matrix: { prompt_template: ["a {q}", "b {q}"] } }],
  ['run="1.10"', { run: "1.10" }],
  ["run=1.10", { run: "1.10" }],
  ["rows=[*].cases", { rows: "[*].cases" }],
  ["columns.reference=2024", { columns: { reference: "2024" } }],
  ["metrics.contains.value=order #5", { metrics: [{ value: "order #5" }] }],
  ["metrics.contains.value=#5", { metrics: [{ value: "#5" }] }],
])("--set %s means what it says", async (assignment, expected) => {
  expect(await revise({}, { metrics: "contains", set: [assignment] })).toMatchObject(expected);
});

test("--set unsets a key with null", async () => {
  const spec = { prompt_template: "{q}", columns: { context: "a", id: "b" } };
  const set = ["prompt_template=null", "columns.context=null"];
  expect(await revise(spec, { set })).toEqual({ columns: { id: "b" } });
});

test("--set refuses quotes with an escape that YAML lacks", async () => {
  const set = [String.raw`metrics.regex.pattern="\d+"`];
  await expect(revise({}, { metrics: "regex", set })).rejects.toThrow(/escape/);
});
