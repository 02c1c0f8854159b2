import { globSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import formats from "ajv-formats";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createApp } from "../../../shared/http/app.ts";
import { jsonSchemas } from "../../../shared/http/schemas/index.ts";
import { builtInMetrics } from "../../../shared/metrics/registry.ts";
import { announceAlert } from "../../../shared/monitors/alerts/open-and-resolve.ts";
import { readRequestBody } from "../../../shared/runs/triggers/request-body.ts";
import { planOf } from "../../../shared/scoring/plan.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { parseSpec } from "../../../shared/spec/spec.ts";
import { sentencePairs } from "../../support/rows.ts";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

const ROOT = join(import.meta.dirname, "../../..");
const read = (...path: string[]) => readFileSync(join(ROOT, ...path), "utf8");
const files = new Map(
  readdirSync(join(ROOT, "schemas")).map((file) => [file, JSON.parse(read("schemas", file))]),
);

const ajv = formats.default(new Ajv({ strictTypes: false, strictTuples: false }));
for (const [file, schema] of files) ajv.addSchema(schema, file);
const faultsOf = (name: string, value: unknown) =>
  ajv.validate(`${name}.schema.json`, value) ? [] : ajv.errors;

function accepts(use: () => unknown) {
  try {
    use();
    return true;
  } catch {
    return false;
  }
}

test("the files are what `npm run schemas` writes", () => {
  expect(files).toEqual(jsonSchemas(builtInMetrics));
});

test.each<[string, boolean]>([
  ["{}", true],
  ["metrics: bleu, rouge_l\nslice_by: language\nrun: 2", true],
  [
    "metrics: [fluency, { metric: bleu, name: bleu_wmt, tokenizer: 13a }, { metric: rouge_2, use_stemmer: true }]",
    true,
  ],
  [
    'metrics: [{ metric: pointwise, criteria: { warm: Kind. }, rating_rubric: { "1": Warm., "0": Cold. } }]',
    true,
  ],
  [
    'judge: { samples: 3, rpm: auto }\nmetrics: [{ metric: pointwise, scale: [1, 5], template: "{response}" }]',
    true,
  ],
  ["monitor: { window: 1h, alerts: [{ metric: bleu, baseline: 0.5 }] }", true],
  ["metrcs: [bleu]", false],
  ["max_failed: 2", false],
  ["metrics: [{ name: bleu }]", false],
  ["metrics: [{ metric: bleu, tokenizer: ascii }]", false],
  ["metrics: [{ metric: bleu, use_stemmer: true }]", false],
  ["metrics: [{ metric: fluency, samples: 0 }]", false],
])("the schema and the code agree on the spec %j", (text, isValid) => {
  const spec = parse(text);
  expect(accepts(() => planOf(parseSpec(spec), settingsOf({})))).toBe(isValid);
  expect(faultsOf("spec", spec)?.length === 0).toBe(isValid);
});

test("the examples' specs are valid", () => {
  const specs = globSync("examples/**/*evalweir.yaml", { cwd: ROOT });
  expect(specs).not.toEqual([]);
  for (const path of specs) expect(faultsOf("spec", parse(read(path))), path).toEqual([]);
});

test.each<[object, boolean]>([
  [{ request_id: "r", dataset: "gs://b/a.jsonl", spec: { metrics: ["bleu"] }, labels: { build: 8 } }, true],
  [{ rows: [{}], dataset: null, spec: null }, true],
  [{ rows: [{}], dataset: ["gs://b/a.jsonl"] }, false],
  [{ request_id: "r" }, false],
  [{ rows: [{}], labels: { "a b": "c" } }, false],
  [{ rows: [{}], spec: { metrcs: [] } }, false],
])("the schema and the code agree on the request %j", (request, isValid) => {
  expect(accepts(() => parseSpec(readRequestBody(Buffer.from(JSON.stringify(request))).spec))).toBe(isValid);
  expect(faultsOf("request", request)?.length === 0).toBe(isValid);
});

test("real results, summaries and notifications are valid, and damaged ones are not", async () => {
  const { runtime, drop, drain, latest, notifications } = stages();
  await drop("evalweir.yaml", "slice_by: [group]\nmetrics: [bleu, classification]");
  await drop("partial.jsonl", `${jsonl(sentencePairs(20))}not JSON\n`);
  await drop("refused.jsonl", "");
  const body = JSON.stringify({ request_id: "r", rows: sentencePairs(1), labels: { a: "b" } });
  const queued = await (await createApp(runtime).request("/v1/runs", { method: "POST", body })).json();
  await drain();
  const result = await latest("partial.jsonl");
  for (const value of [result, await latest("refused.jsonl"), queued])
    expect(faultsOf("result", value)).toEqual([]);

  await announceAlert(runtime, {
    id: "a",
    monitor: "chat",
    rule: "r",
    kind: "drift",
    state: "open",
    message: "The mean fell.",
    opened_at: result.run.started_at,
    event_ids: ["e"],
  });
  expect(notifications).toHaveLength(4);
  for (const event of notifications) expect(faultsOf("notification", event)).toEqual([]);

  expect(faultsOf("result", { ...result, run: { ...result.run, status: "done" } })).not.toEqual([]);
  expect(faultsOf("notification", { ...notifications[0], type: "evalweir.alert.opened" })).not.toEqual([]);
});

test("the server's own schema knows its custom metrics", async () => {
  const { runtime } = stages({
    settings: settingsOf({}, { metrics: [{ name: "brevity", score: () => 1 }] }),
  });
  const app = createApp(runtime);
  expect(await (await app.request("/v1/schemas/spec.schema.json")).text()).toContain('{"const":"brevity"');
  expect((await app.request("/v1/schemas/none")).status).toBe(404);
});
