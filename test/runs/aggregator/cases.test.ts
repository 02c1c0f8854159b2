import { expect, test } from "vitest";
import { partitioned } from "../../../shared/runs/aggregator/partitions.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { results, times } from "../../support/results.ts";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

const reward = { metric: "column", name: "reward", column: "reward" };
const margin = ({ ci95: [low, high] }: any) => (high - low) / 2;

/** 50 cases of 20 rows that score alike. A case's rows are 50 lines apart. */
const repeats = (key: string) =>
  times(1000, (i) => ({ [key]: `case ${i % 50}`, half: i % 50 < 25, reward: i % 2 }));

test.each([
  ["id", {}],
  ["prompt", {}],
  ["task", { group_by: "task" }],
])("rows with the same %s are one case, in each slice too", async (key, spec) => {
  const { evaluate, runtime } = results();
  runtime.settings.env.EVALWEIR_BATCH_ROWS = "300";
  const { statistics, slices } = await evaluate(repeats(key), {
    metrics: [reward],
    slice_by: ["half"],
    ...spec,
  });
  delete runtime.settings.env.EVALWEIR_BATCH_ROWS;
  expect(statistics.reward).toMatchObject({ scored: 1000, cases: 50 });
  expect(margin(statistics.reward)).toBeCloseTo(0.14, 2);
  expect(slices.half.true.statistics.reward.cases).toBe(25);
  expect(margin(slices.half.true.statistics.reward)).toBeCloseTo(0.2, 2);
});

test.each([
  ["unique ids", times(1000, (id) => ({ id, prompt: "the same", reward: id % 2 }))],
  ["nothing that identifies a row", times(1000, (i) => ({ reward: i % 2 }))],
  [
    "one prompt over other inputs",
    times(1000, (i) => ({ prompt: "Sum up", context: `${i}`, reward: i % 2 })),
  ],
])("with %s each row is a case", async (_, rows) => {
  const { statistics, summary_metrics } = await results().evaluate(rows, { metrics: [reward] });
  expect(statistics.reward.cases).toBeUndefined();
  expect(margin(statistics.reward)).toBeCloseTo(0.03, 2);
  expect(summary_metrics).not.toHaveProperty(["reward/pass@1"]);
});

test("the slices of a score count cases too", async () => {
  const { slices } = await results().evaluate(repeats("id"), {
    metrics: [reward],
    slice_by: ["reward/score"],
  });
  expect(slices["reward/score"][1].statistics.reward).toMatchObject({ scored: 500, cases: 25 });
});

test("repeats are found under another tool's column names", async () => {
  const rows = times(20, (i) => ({ input: `q${i % 4}`, actual_output: `a${i}`, expected_output: "a0" }));
  const { statistics } = await results().evaluate(rows, { metrics: ["exact_match"] });
  expect(statistics.exact_match.cases).toBe(4);
});

test("pass@K and pass^K are averages over the cases, and a gate can require them", async () => {
  const rows = [1, 1, 1, 1, 0, 0, 0, 0, 0].map((score, i) => ({ task: Math.floor(i / 3), reward: score }));
  const spec = { metrics: [reward], group_by: "task", gate: { require: { "reward/pass^3": "> 0.5" } } };
  const { summary_metrics, gate } = await results().evaluate(rows, spec);
  expect(summary_metrics).toMatchObject({
    "reward/pass@1": expect.closeTo(4 / 9),
    "reward/pass@2": expect.closeTo(5 / 9),
    "reward/pass@3": expect.closeTo(2 / 3),
    "reward/pass^2": expect.closeTo(1 / 3),
  });
  expect(summary_metrics).not.toHaveProperty(["reward/pass@4"]);
  expect(gate.passed).toBe(false);
});

test("a failed trial cannot help a required pass rate", async () => {
  const rows = [1, 1, 1, "broken"].map((score, i) => ({ task: i >> 1, reward: score }));
  const spec = { metrics: [reward], group_by: "task", gate: { require: { "reward/pass^2": "> 0.9" } } };
  expect((await results().evaluate(rows, spec)).gate.passed).toBe(false);
});

test("`column` reads numbers and truth values, and fails on anything else", async () => {
  const rows = [0.5, "2e-1", true, "FALSE", "n/a", null].map((score) => ({ reward: score }));
  const { metrics_table } = await results().evaluate(rows, { metrics: [reward] });
  expect(metrics_table.map((row: any) => row["reward/score"])).toEqual([0.5, 0.2, 1, 0, null, null]);
});

test("`trials` asks the model again for each row", async () => {
  let calls = 0;
  const settings = settingsOf({}, { models: { coin: () => String(calls++ % 3 === 0) } });
  const { drop, drain, latest } = stages({ settings });
  await drop("a.evalweir.yaml", "{ model: 'custom:coin', trials: 3, metrics: [exact_match] }");
  await drop("a.jsonl", jsonl(times(4, (i) => ({ prompt: `q${i}`, reference: "true" }))));
  await drain();
  const { metrics_table, statistics, summary_metrics } = await latest("a.jsonl");
  expect(metrics_table.map(({ prompt, trial }: any) => prompt + trial).slice(2, 5)).toEqual([
    "q02",
    "q10",
    "q11",
  ]);
  expect([calls, statistics.exact_match.cases]).toEqual([12, 4]);
  expect(summary_metrics).toMatchObject({ row_count: 12, "exact_match/pass@1": expect.closeTo(1 / 3) });
});

test.each([
  [{ trials: 2 }, "needs a `model`"],
  [{ group_by: "tsak" }, "group_by"],
])("%j is refused", async (spec, message) => {
  const { run } = await results().evaluate(repeats("task"), { metrics: [reward], ...spec });
  expect(run.error.message).toContain(message);
});

test("records that do not fit in memory come back whole, with each key in one partition", async () => {
  const bucket = stages().runtime.bucket("work");
  async function* blocks() {
    for (let block = 0; block < 5; block++) {
      yield Float64Array.from([...times(30, (i) => 7 * i), ...times(30, (i) => 30 * block + i)]);
    }
  }
  const found: number[][] = [];
  let partition = 0;
  for await (const pieces of partitioned(blocks(), {
    width: 2,
    partitions: 4,
    held: 16,
    bucket,
    prefix: "p",
  })) {
    for await (const piece of pieces) {
      for (let at = 0; at < piece.length; at += 2) found.push([partition, piece[at]!, piece[at + 1]!]);
    }
    partition++;
  }
  expect(found.map(([, , value]) => value).sort((a, b) => a! - b!)).toEqual(times(150, (i) => i));
  expect(found.every(([, key, value]) => key === 7 * (value! % 30))).toBe(true);
  expect(new Set(found.map(([at, key]) => `${at} ${key}`)).size).toBe(30);
});
