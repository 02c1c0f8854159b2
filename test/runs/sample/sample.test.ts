import { describe, expect, test } from "vitest";
import { compareRuns } from "../../../shared/runs/compare.ts";
import { cancelRun, listRuns } from "../../../shared/runs/store.ts";
import { parseSpec } from "../../../shared/spec/spec.ts";
import { randomAt } from "../../../shared/stats/random.ts";
import { remembered } from "../../../shared/util/process-state.ts";
import { results, scoring, times } from "../../support/results.ts";
import { jsonl } from "../../support/workspace.ts";

const quality = { metric: "column", name: "quality", column: "response", range: [0, 1] };
const metrics = [quality];
const UNTIL = { until: "gate" };
/** Rows that pass at this rate. One that fails at a higher rate fails at a lower one too. */
const passing = (rate: number, rows = 3000) => scoring(times(rows, (i) => Number(randomAt(i) < rate)));
const idsOf = ({ metrics_table }: any) => new Set<string>(metrics_table.map(({ id }: any) => String(id)));

describe("a number of cases", () => {
  test("is the same in any order and format, and a larger sample holds a smaller", async () => {
    const { evaluate } = results();
    const rows = passing(0.5, 400);
    const csv = ["id,response", ...rows.toReversed().map(({ id, response }) => `${id},${response}`)].join(
      "\n",
    );
    const small = await evaluate(rows, { metrics, sample: 50 });
    expect(small.run).toMatchObject({ status: "succeeded", sample: { rows: 50, of: 400 } });
    expect(small.summary_metrics.row_count).toBe(50);
    expect(idsOf(await evaluate(csv, { metrics, sample: 50 }, "d.csv"))).toEqual(idsOf(small));
    expect(idsOf(await evaluate(rows, { metrics, sample: 80 })).isSupersetOf(idsOf(small))).toBe(true);
    expect((await evaluate(rows, { metrics, sample: 9000 })).run.sample).toEqual({ rows: 400, of: 400 });
  });

  test("takes all the rows of a case", async () => {
    const rows = times(300, (id) => ({ id, task: id % 100, response: "1" }));
    const { run, statistics } = await results().evaluate(rows, { metrics, group_by: "task", sample: 10 });
    expect([run.sample, statistics.quality.cases]).toEqual([{ rows: 30, of: 300 }, 10]);
  });

  test("is spread over a sorted file whose rows have no key", async () => {
    const rows = times(2000, (i) => ({ response: String(Number(i < 1000)) }));
    const { summary_metrics } = await results().evaluate(rows, { metrics, sample: 400 });
    expect(summary_metrics).toMatchObject({ row_count: 400, "quality/mean": expect.closeTo(0.5, 1) });
  });

  test("names an unreadable row by its line in the file", async () => {
    const lines = times(60, (id) => (id % 2 ? `{broken ${id + 1}\n` : jsonl([{ id, response: "1" }])));
    const { metrics_table } = await results().evaluate(lines.join(""), { metrics, sample: 20 });
    const broken = metrics_table.filter((row: any) => row.unreadable_line);
    expect(broken.length).toBeGreaterThan(3);
    for (const row of broken)
      expect(row["quality/reason"]).toContain(`line ${row.unreadable_line.slice(8)} is`);
  });
});

test.each([0, 0.5, "500", {}, { within: 2 }, { until: "done" }, { within: 0.1, until: "gate" }])(
  "sample: %j is refused",
  (sample) => expect(() => parseSpec({ sample })).toThrow(/expected a number of cases/),
);

describe("within", () => {
  test("stops at the first round whose intervals are narrow enough", async () => {
    const { evaluate } = results();
    const grown = await evaluate(passing(0.5), { metrics, sample: { within: 0.05 } });
    expect(grown.run.sample).toEqual({ rows: 506, of: 3000 });
    const fixed = await evaluate(passing(0.5), { metrics, sample: 506 });
    expect(idsOf(grown)).toEqual(idsOf(fixed));
    expect(grown.summary_metrics["quality/mean"]).toBe(fixed.summary_metrics["quality/mean"]);
  });

  test("is a share of the scale, and counts cases", async () => {
    const rows = times(3000, (i) => ({ id: i % 1000, response: randomAt(i % 1000) < 0.5 ? "1" : "5" }));
    const { run } = await results().evaluate(rows, {
      metrics: [{ ...quality, range: [1, 5] }],
      sample: { within: 0.05 },
    });
    expect(run.sample.rows).toBe(3 * 506);
  });

  test("gives the same result if every message comes twice at once", async () => {
    const { runtime, drop, drain, waiting, latest, evaluate } = results();
    const spec = { metrics, sample: { within: 0.07 } };
    await runtime.bucket("inbox").write("twice.evalweir.json", JSON.stringify(spec));
    await drop("twice.jsonl", jsonl(passing(0.5)));
    await drain(() => waiting.splice(0).flatMap((message) => [message, message]));
    expect((await latest("twice.jsonl")).metrics_table).toEqual(
      (await evaluate(passing(0.5), spec)).metrics_table,
    );
  });

  test("begins no further round once the run is cancelled", async () => {
    const { runtime, drop, drain, waiting, latest } = results();
    await runtime
      .bucket("inbox")
      .write("d.evalweir.json", JSON.stringify({ metrics, sample: { within: 0.01 } }));
    await drop("d.jsonl", jsonl(passing(0.5)));
    const [first] = waiting.splice(0).map((message) => [[message]]);
    await drain(() => first!.pop() ?? []);
    await cancelRun(runtime, (await listRuns(runtime.store, {}, 1))[0]!.id);
    await drain();
    expect((await latest("d.jsonl")).run).toMatchObject({ status: "cancelled", sample: { rows: 100 } });
  });
});

describe("until: gate", () => {
  const { evaluate, runtime } = results();
  const baselines = new Map<string, Promise<string>>();
  /** Tests that need the same baseline share its run. */
  const baselineOf = (rows: unknown[], spec = {}) =>
    remembered(
      baselines,
      JSON.stringify([rows, spec]),
      async () => (await evaluate(rows, { metrics, ...spec })).run.id,
    );

  async function gated(
    rows: unknown[],
    gate: object,
    { sample = UNTIL as unknown, before = {}, base = passing(0.85) as unknown[] } = {},
  ) {
    const baseline = await baselineOf(base, before);
    const result = await evaluate(rows, { metrics, sample, gate: { baseline, ...gate } });
    const compare = () => compareRuns(runtime, [baseline, result.run.id], { gate: {} });
    return { ...result.gate, rows: result.run.sample.rows, compare };
  }
  const tolerate = { quality: 0.02 };

  test("needs a gate", async () => {
    const { run } = await results().evaluate(passing(0.5, 5), { metrics, sample: UNTIL });
    expect(run.error).toMatchObject({ code: "bad_spec", message: expect.stringContaining("needs a `gate`") });
  });

  test.each([
    [0.85, { tolerate }, true],
    [0.75, { tolerate }, false],
    [0.75, {}, false],
    [0.95, {}, true],
    [0.85, { tolerate, max_drop: tolerate }, true],
  ])("stops early at a pass rate of %d under %j", async (rate, rules, passed) => {
    const gate = await gated(passing(rate), rules);
    expect(gate).toMatchObject({
      passed,
      checks: expect.arrayContaining([expect.objectContaining({ settled: true })]),
    });
    expect(gate.checks[0].figures.at_worst).toBe(0);
    expect(gate.rows).toBeLessThan(600);
  });

  test("takes every row for a fall of just the tolerance", async () => {
    const fallen = scoring(times(3000, (i) => Number(i >= 60)));
    const { rows, checks } = await gated(fallen, { tolerate }, { base: passing(1) });
    expect([rows, checks[0].settled]).toEqual([3000, undefined]);
  });

  test.each([
    [{ quality: ">= 0.7" }, true, 100],
    [{ quality: ">= 0.99" }, false, 100],
    [{ quality: ">= 0.7", row_count: ">= 200" }, true, 225],
    [{ row_count: ">= 5000" }, false, 100],
    [{ quality: ">= 0.7", "quality/std": "< 0.5" }, true, 3000],
  ])("settles require: %j", async (require, passed, rows) => {
    const { gate, run } = await results().evaluate(passing(0.9), {
      metrics,
      sample: UNTIL,
      gate: { require },
    });
    expect([gate.passed, run.sample.rows]).toEqual([passed, rows]);
  });

  test("widens its intervals for the looks", async () => {
    const baseline = await baselineOf(passing(0.85));
    const spec = { metrics, gate: { baseline, tolerate } };
    const grown = await evaluate(passing(0.75), { ...spec, sample: UNTIL });
    const fixed = await evaluate(passing(0.75), { ...spec, sample: grown.run.sample.rows });
    const widths = ({ statistics, gate }: any) =>
      [statistics.quality.ci95, gate.checks[0].figures.adjusted].map(([low, high]) => high - low);
    expect(grown.gate.checks[0].figures.comparisons).toBe(9);
    for (const i of [0, 1]) expect(widths(grown)[i]! / widths(fixed)[i]!).toBeCloseTo(1.43, 1);
  });

  test("counts failed rows at their worst", async () => {
    const rows = passing(0.85).map((row, i) => (i % 5 ? row : { ...row, response: "no number" }));
    expect(await gated(rows, { tolerate })).toMatchObject({ passed: false });
  });

  test.each([
    ["lacks", passing(0.85).slice(600)],
    ["has replaced", passing(0.85).map((row) => (row.id < 600 ? { ...row, id: row.id + 5000 } : row))],
  ])("fails a dataset that %s a fifth of the baseline's rows, as every row would", async (_, rows) => {
    for (const sample of [UNTIL, 500])
      expect(await gated(rows, { tolerate }, { sample })).toMatchObject({ passed: false });
  });

  test("passes a dataset that has gained rows", async () => {
    const { passed, rows, checks } = await gated(passing(0.85, 4000), { tolerate });
    expect([passed, checks[0].figures.at_worst]).toEqual([true, 0]);
    expect(rows).toBeLessThan(600);
  });

  test("pairs with a sampled baseline, and stops once that has no more rows", async () => {
    const large = await gated(passing(0.85), { tolerate }, { before: { sample: 1000 } });
    expect(large).toMatchObject({
      passed: true,
      checks: [{ settled: true, figures: { pairs: large.rows } }],
    });
    const small = await gated(passing(0.85), { tolerate }, { before: { sample: 120 } });
    expect(small).toMatchObject({
      passed: true,
      rows: 150,
      checks: [{ settled: false, figures: { pairs: 120 } }],
    });
  });

  test("refuses two samples that are of other cases", async () => {
    const labelled = (system: string) =>
      times(1000, (i) => ({ prompt: `Question ${i}`, system, response: "1" }));
    const { error } = await gated(
      labelled("b"),
      {},
      { sample: 200, before: { sample: 200 }, base: labelled("a") },
    );
    expect(error.message).toContain("the two samples share only");
  });

  test("compare gates and ranks a sample against a whole run", async () => {
    const {
      runs,
      gate,
      metrics: compared,
    } = await (await gated(passing(0.85), {}, { sample: 300 })).compare();
    expect([runs[1].sample, gate]).toEqual([{ rows: 300, of: 3000 }, { passed: true }]);
    expect(compared.quality.ranking.map(({ rank }: any) => rank)).toEqual([1, 1]);
  });
});
