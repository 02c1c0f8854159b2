import { expect, test, vi } from "vitest";
import { Row } from "../../shared/dataset/rows/row.ts";
import type { AsyncMetric, Services } from "../../shared/metrics/metric.ts";
import { planOf } from "../../shared/scoring/plan.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { parseSpec } from "../../shared/spec/spec.ts";

const settings = settingsOf({}, { metrics: [{ name: "mine", score: (row) => row.gold === row.response }] });
const plan = (spec: object) => planOf(parseSpec(spec), settings);
const columns = { gold: "meta.gold" };
const row = () => new Row({ response: "ebb", meta: { gold: "ebb" } }, 0, columns);

test("a custom metric sees every mapped column", async () => {
  const metric = plan({ columns, metrics: ["mine"] }).metrics[0]!.metric as AsyncMetric;
  const verdict = await metric.score(row(), { signal: new AbortController().signal } as Services);
  expect(verdict).toMatchObject({ score: 1 });
});

test("a custom model sees every mapped column", async () => {
  const ask = vi.fn().mockResolvedValue({ text: "", toolCalls: [] });
  await plan({ columns, model: "custom:agent" }).inference!.fill(row(), { models: { ask } } as never);
  expect(ask.mock.calls[0]![0].row).toMatchObject({ gold: "ebb" });
});

test.each([
  ["refrence", "reference"],
  ["system_instuction", "system_instruction"],
  ["rubric", "rubrics"],
])("columns: %s is refused as a misspelling", (name, meant) => {
  expect(() => plan({ columns: { [name]: "x" }, metrics: ["rubric"] })).toThrow(`did you mean "${meant}"`);
});

test.each([
  { metrics: [{ metric: "pointwise", template: "{response} {contexts?}" }] },
  { prompt_template: "{prompt} {contexts?}" },
  { model: "custom:agent" },
  { gate: { baseline: "old", group_by: "contexts" } },
  { monitor: { keep_columns: ["contexts"] } },
])("a name close to ours is no misspelling where %j reads it", (spec) => {
  expect(() => plan({ columns: { contexts: "docs" }, ...spec })).not.toThrow();
});

test.each([[[]], [""]])("a gate on the metrics %j, which would check nothing, is refused", (metrics) => {
  expect(() => plan({ gate: { baseline: "old", metrics } })).toThrow("at least one name");
});
