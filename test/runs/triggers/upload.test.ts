import { expect, test } from "vitest";
import { handleUpload } from "../../../shared/runs/triggers/upload.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { MINUTE } from "../../../shared/util/clock.ts";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

const ROW = { response: "the gate", reference: "the gate" };
const DATASET = jsonl([ROW]);

async function dropAll(...files: ([name: string, content: string] | number)[]) {
  const world = stages();
  for (const file of files) {
    if (typeof file === "number") await world.runtime.clock.advance(file);
    else await world.drop(...file);
    await world.drain();
  }
  return { ...world, metricsOf: async (name: string) => Object.keys((await world.latest(name)).statistics) };
}

test("the dataset's own spec wins over its folder's, and that over the root's", async () => {
  const { metricsOf } = await dropAll(
    ["evalweir.yaml", "metrics: [bleu]"],
    ["a/evalweir.yaml", "metrics: [chrf]"],
    ["a/own.evalweir.yaml", "metrics: [rouge_1]"],
    ...["top.jsonl", "a/b/deep.jsonl", "a/own.jsonl"].map((name): [string, string] => [name, DATASET]),
  );
  expect(await metricsOf("top.jsonl")).toEqual(["bleu"]);
  expect(await metricsOf("a/b/deep.jsonl")).toEqual(["chrf"]);
  expect(await metricsOf("a/own.jsonl")).toEqual(["rouge_1"]);
});

test("without a spec the metrics follow from the columns", async () => {
  const call = { tool_calls: [{ name: "open", arguments: { gate: 3 } }] };
  const { metricsOf } = await dropAll(
    ["text.jsonl", DATASET],
    ["tools.jsonl", jsonl([{ response: call, reference: call }])],
  );
  expect(await metricsOf("text.jsonl")).toEqual([
    "exact_match",
    "bleu",
    "rouge_1",
    "rouge_2",
    "rouge_l",
    "rouge_l_sum",
  ]);
  expect(await metricsOf("tools.jsonl")).toContain("tool_parameter_kv_match");
});

test("a dataset among the monitors starts nothing, and the log says so", async () => {
  const { notifications, runtime } = await dropAll(
    ["monitors/bot/evalweir.yaml", "metrics: [bleu]"],
    ["monitors/bot/events.jsonl", DATASET],
  );
  expect(notifications).toEqual([]);
  expect(runtime.logs).toMatchObject([
    { message: "file ignored", fields: { file: "monitors/bot/events.jsonl" } },
  ]);
});

test("a repeated notification starts no second run", async () => {
  const world = await dropAll(["a.jsonl", DATASET]);
  await handleUpload(world.runtime, "a.jsonl");
  await world.drain();
  expect(world.notifications).toHaveLength(1);
});

test.each([
  [9 * MINUTE, 1],
  [11 * MINUTE, 6],
])("a spec that arrives %i ms after its dataset leaves %i metrics", async (delay, metrics) => {
  const { metricsOf } = await dropAll(["a.jsonl", DATASET], delay, ["evalweir.yaml", "metrics: [chrf]"]);
  expect(await metricsOf("a.jsonl")).toHaveLength(metrics);
});

test("mending a refused spec runs the dataset again; editing a good one does not", async () => {
  const world = await dropAll(
    ["evalweir.yaml", "metric: [chrf]"],
    ["a.jsonl", DATASET],
    ["evalweir.yaml", "metrics: [chrf]"],
    ["evalweir.yaml", "metrics: [bleu]"],
  );
  expect(world.notifications.map(({ data }) => data.status)).toEqual(["failed", "succeeded"]);
  expect(await world.metricsOf("a.jsonl")).toEqual(["chrf"]);
});

test("latest.json stays with the newer upload when the older one ends last", async () => {
  const world = stages();
  await world.drop("a.jsonl", DATASET);
  await world.drain(() => (world.waiting[0]?.topic === TOPICS.wakes ? world.waiting.splice(0, 1) : []));
  const older = world.waiting.splice(0);
  await world.runtime.clock.advance(MINUTE);
  await world.drop("a.jsonl", jsonl([ROW, ROW]));
  await world.drain();
  world.waiting.push(...older);
  await world.drain();
  expect(world.notifications).toHaveLength(2);
  expect((await world.latest("a.jsonl")).summary_metrics.row_count).toBe(2);
});

test("with a trigger, a folder of shards is one dataset in the order of their numbers", async () => {
  const world = await dropAll(
    ["export/evalweir.yaml", "trigger: _SUCCESS"],
    ["export/part-10.jsonl", jsonl([{ id: 10, ...ROW }])],
    ["export/part-2.jsonl", JSON.stringify({ id: 2, ...ROW })],
    ["export/.part-2.crc", "x"],
    ["export/README.md", "Notes, on\nthis export"],
    ["export/incremental_predictions/chunk-1.jsonl", jsonl([{ id: 2, ...ROW }])],
    ["export/out/result.jsonl", jsonl([{ id: 2, ...ROW }])],
    ["export/out/result.json", "{}"],
    ["export/out/summary.json", "{}"],
    ["export/_SUCCESS", ""],
  );
  expect(world.notifications).toHaveLength(1);
  expect((await world.latest("export")).metrics_table.map(({ id }: any) => id)).toEqual([2, 10]);
});

test("a slice value that cannot be read costs nothing, and values that look alike are one slice", async () => {
  const cells = [{ lang: "é" }, { lang: " e\u0301 " }, { Lang: "a", LANG: "b" }];
  const world = await dropAll(
    ["evalweir.yaml", "slice_by: lang"],
    ["a.jsonl", jsonl(cells.map((own) => ({ ...ROW, ...own })))],
  );
  const { run, slices } = await world.latest("a.jsonl");
  expect(run.status).toBe("succeeded");
  expect(Object.keys(slices.lang)).toEqual(["é", "(none)"]);
});

test.each([
  ["its own changed spec", "a.evalweir.yaml", 5 * MINUTE, "metrics: [bleu]", "bleu"],
  ["its folder's changed spec", "evalweir.yaml", 1000, "metrics: [bleu]", "bleu"],
  ["the same spec", "a.evalweir.yaml", 1000, "metrics: [chrf] # again", "chrf"],
  ["a later edit of its folder's spec", "evalweir.yaml", 5 * MINUTE, "metrics: [bleu]", "chrf"],
])("a dataset that is followed by %s", async (_, name, delay, spec, metric) => {
  const world = await dropAll([name, "metrics: [chrf]"], MINUTE, ["a.jsonl", DATASET], delay, [name, spec]);
  await handleUpload(world.runtime, name);
  await world.drain();
  expect(await world.metricsOf("a.jsonl")).toEqual([metric]);
  expect(world.notifications).toHaveLength(metric === "bleu" ? 2 : 1);
});

test("a run under the earlier spec stops once the changed one arrives", async () => {
  const world = await dropAll(["a.evalweir.yaml", "metrics: [chrf]"]);
  await world.drop("a.jsonl", DATASET);
  await world.drop("a.evalweir.yaml", "metrics: [bleu]");
  await world.drain();
  expect(world.notifications.map(({ data }) => data.status)).toEqual(["cancelled", "succeeded"]);
  expect(await world.metricsOf("a.jsonl")).toEqual(["bleu"]);
});

test("a spec with `monitor` is refused before any text is copied", async () => {
  const world = await dropAll(["evalweir.yaml", "monitor: { store_text: false }"], ["a.jsonl", DATASET]);
  expect((await world.latest("a.jsonl")).run.error).toMatchObject({
    code: "bad_spec",
    message: expect.stringContaining("`monitor`"),
  });
  expect(await Array.fromAsync(world.runtime.bucket(world.runtime.buckets.work).list(""))).toEqual([]);
});

test("removing a spec starts nothing, even when the dataset is noticed again", async () => {
  const world = await dropAll(
    ["evalweir.yaml", "{}"],
    MINUTE,
    ["a.evalweir.yaml", "{}"],
    ["a.jsonl", DATASET],
  );
  await world.runtime.bucket("inbox").delete("a.evalweir.yaml");
  await handleUpload(world.runtime, "a.jsonl");
  await world.drain();
  expect(world.notifications).toHaveLength(1);
});

const many = jsonl(Array.from({ length: 600 }, (_, id) => ({ id, ...ROW })));
test.each([
  ["a misspelt key", "metrcs: [bleu]", DATASET, "bad_spec", 'did you mean "metrics"'],
  ["a misspelt metric", "metrics: [blue]", DATASET, "bad_spec", 'did you mean "bleu"'],
  [
    "a misspelt option",
    "metrics: [{ metric: bleu, tokeniser: zh }]",
    DATASET,
    "bad_spec",
    'did you mean "tokenizer"',
  ],
  ["broken YAML", "metrics: [bleu", DATASET, "bad_spec", "line 1"],
  ["a metric named twice", "metrics: [bleu, bleu]", DATASET, "bad_spec", "two metrics"],
  ["a huge spec", `# ${"x".repeat(300_000)}`, DATASET, "bad_spec", "256 KB"],
  ["a budget above the deployment's", "budget_usd: 1e6", DATASET, "bad_spec", "EVALWEIR_MAX_BUDGET_USD"],
  ["a model for rows with responses", "model: gemini-x", DATASET, "bad_spec", "already have a response"],
  ["a missing column", "metrics: [bleu]", jsonl([{ response: "a", gold: "a" }]), "missing_column", '"gold"'],
  [
    "a rubric with nothing to mark by",
    "metrics: [rubric]",
    jsonl([{ response: "a" }]),
    "missing_column",
    "rubrics or prompt",
  ],
  [
    "a reversed mapping",
    "columns: { gold: reference }",
    jsonl([{ response: "a", gold: "a" }]),
    "no_metrics",
    "wrong way round: write `columns: { reference: gold }`",
  ],
  [
    "a reversed mapping for a metric",
    "metrics: [bleu]\ncolumns: { said: response }",
    jsonl([{ said: "a", reference: "a" }]),
    "missing_column",
    "`columns: { response: said }`",
  ],
  [
    "a misspelt header",
    "",
    jsonl([{ response: "a", refrence: "a" }]),
    "no_metrics",
    "`columns: { reference: refrence }`",
  ],
  ["no usable column", "", jsonl([{ text: "a" }]), "no_metrics", '"text"'],
  [
    "a reference that stands twice",
    "",
    jsonl([{ response: "a", Reference: "b", REFERENCE: "c" }]),
    "ambiguous_column",
    '"REFERENCE"',
  ],
  [
    "a slice column that stands twice",
    "slice_by: lang",
    jsonl([{ ...ROW, Lang: "a", LANG: "b" }]),
    "ambiguous_column",
    '"LANG"',
  ],
  [
    "a misspelt column",
    "columns: { refrence: gold }",
    jsonl([{ ...ROW, gold: "a" }]),
    "bad_spec",
    'did you mean "reference"',
  ],
  [
    "a table saved by column",
    "",
    '{"response":{"0":"a"},"reference":{"0":"a"}}',
    "unreadable_dataset",
    "records",
  ],
  ["columns as lists", "", '{"response":["a","b"],"reference":["a","b"]}', "unreadable_dataset", "records"],
  ["an empty file", "", "\n\n", "empty_dataset", "no rows"],
  ["too many slices", "slice_by: id", many, "too_many_slices", "500"],
])("%s gives a failed summary that names the cause", async (_, spec, dataset, code, message) => {
  const world = await dropAll(["evalweir.yaml", spec], ["a.jsonl", dataset]);
  expect((await world.latest("a.jsonl")).run).toMatchObject({
    status: "failed",
    error: { code, message: expect.stringContaining(message) },
  });
  expect(world.notifications.map(({ type }) => type)).toEqual(["evalweir.run.failed"]);
});
