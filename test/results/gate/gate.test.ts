import { expect, test } from "vitest";
import { compareRuns } from "../../../shared/runs/compare.ts";
import { retryRun } from "../../../shared/runs/triggers/retry.ts";
import { parseSpec } from "../../../shared/spec/spec.ts";
import { results, scoring, times } from "../../support/results.ts";
import { jsonl } from "../../support/workspace.ts";

const good = scoring(times(100, (i) => 0.8 + (i % 3) / 100));
const bad = scoring(times(100, (i) => 0.5 + (i % 4) / 100));
const failing = (count: number) => good.map((row, i) => (i < count ? { ...row, response: "x" } : row));
const passing = (count: number, rows: number) => scoring(times(rows, (i) => Number(i < count)));
const repeated = (rows: object[]) => times(50, (seed) => rows.map((row) => ({ ...row, seed }))).flat();

async function against(baseline: unknown[], candidate: unknown[], gate = {}, metrics = ["quality"]) {
  const { evaluate } = results();
  const { run } = await evaluate(baseline, { metrics });
  return (await evaluate(candidate, { metrics, gate: { baseline: run.id, ...gate } })).gate;
}

test.each([
  [[1, 0], "quality", { "quality/mean": ">= 0.5" }, true],
  [[1, 0], "quality", { quality: "> 0.5" }, false],
  [times(10, () => 0.1), "quality", { quality: ">=.1" }, true],
  [[1, 1, "x"], "quality", { quality: ">= 0.9" }, false],
  [[1, 1, "x"], "quality", { quality: ">= 0.6" }, true],
  [[1, 1, "x"], "errors", { errors: "<= 2" }, false],
  [["x", "x"], "quality", { quality: ">= 0" }, false],
  [[9, "x"], "unbounded", { unbounded: "> 1" }, false],
  [[1, 1, "x"], "quality", { "quality/std": "< 1" }, false],
  [[-1, 0], "length", { length: "> -0.2, < 0.2" }, false],
  [[1], "quality", { row_count: ">= 2" }, false],
])("%j as %s with %j passes: %s", async (scores, metric, require, passed) => {
  const { evaluate, notifications } = results();
  expect((await evaluate(scoring(scores), { metrics: [metric], gate: { require } })).gate.passed).toBe(
    passed,
  );
  expect(notifications[0].data.summary.gate.passed).toBe(passed);
});

test.each([
  ["the same rows", good, good, {}, true],
  ["better rows", bad, good, {}, true],
  ["worse rows", good, bad, {}, false],
  ["failed rows", good, failing(20), {}, false],
  ["missing rows", good, good.slice(20), {}, false],
  ["more rows", good.slice(20), good, {}, true],
  ["a few rows that all fail", good.slice(0, 3), failing(3).slice(0, 3), {}, false],
  ["one row that fell", scoring([1]), scoring([0]), {}, false],
  ["five rows that all fell", passing(5, 5), passing(0, 5), {}, false],
  ["a fall of a tenth on few rows", passing(30, 30), passing(27, 30), {}, true],
  ["a larger fall on few rows", passing(30, 30), passing(26, 30), {}, false],
  ["five cases that fell, in many trials", repeated(passing(5, 5)), repeated(passing(0, 5)), {}, false],
  [
    "two equal runs, with a tolerance",
    passing(170, 200),
    passing(170, 200),
    { tolerate: { quality: 0.01 } },
    true,
  ],
  [
    "a fall of just the tolerance",
    passing(170, 200),
    passing(168, 200),
    { tolerate: { quality: 0.01 } },
    true,
  ],
  ["a fall past it", passing(170, 200), passing(167, 200), { tolerate: { quality: 0.01 } }, false],
  ["a certain fall that is tolerated", good, bad, { tolerate: { quality: 0.4 } }, true],
  ["failed rows past the tolerance", good, failing(5), { tolerate: { quality: 0.01 } }, false],
  ["a drop that is ruled out", good, good, { max_drop: { quality: 0.05 } }, true],
  ["too few rows to rule it out", good.slice(80), good.slice(80), { max_drop: { quality: 0.05 } }, false],
])("a baseline gate on %s", async (_, baseline, candidate, rules, passed) => {
  const gate = await against(baseline, candidate, rules);
  expect([gate.passed, gate.error]).toEqual([passed, undefined]);
});

test.each([
  ["errors", 1, 4, false],
  ["errors", 4, 1, true],
  ["length", 0, -1, false],
  ["unbounded", 100, 80, false],
  ["unbounded", 100, 99, true],
])("a few rows of %s that go from %d to %d pass: %s", async (metric, from, to, passed) => {
  const [before, after] = [from, to].map((score) => scoring(times(4, () => score)));
  expect((await against(before!, after!, {}, [metric])).passed).toBe(passed);
});

test("one failed row fails a metric that has no worst score", async () => {
  expect((await against(good, failing(1), {}, ["unbounded"])).passed).toBe(false);
});

test("runs that cannot be compared are an error", async () => {
  const strangers = good.map((row) => ({ ...row, id: `other ${row.id}` }));
  expect(await against(good, strangers)).toMatchObject({ passed: false, error: { code: "no_pairs" } });
  expect(await against(failing(90), good)).toMatchObject({
    passed: false,
    error: { code: "not_comparable" },
  });
});

test.each([
  [{ require: { "qualty/mean": "> 0" } }, 'did you mean "quality/mean"'],
  [{ baseline: "nothing/latest.json" }, "there is no result"],
  [{ baseline: "0/d.jsonl/latest.json", max_drop: { tone: 1 } }, "max_drop names tone"],
  [{ baseline: "0/d.jsonl/latest.json", tolerate: { tone: 1 } }, "tolerate names tone"],
])("%j is refused before any row is scored", async (gate, message) => {
  const { evaluate } = results();
  await evaluate(good);
  const refused = await evaluate(good, { metrics: ["quality"], gate });
  expect(refused).toMatchObject({ gate: { passed: false }, metrics_table: [] });
  expect(refused.run.error.message).toContain(message);
});

test.each([
  [{}, "checks nothing"],
  [{ require: { bleu: 0.3 } }, '">= 0.3"'],
  [{ require: { bleu: "=> 0.3" } }, '">= 0.3"'],
  [{ max_drop: { bleu: 0.1 } }, "needs a `baseline`"],
  [{ baselin: "a" }, 'did you mean "baseline"'],
])("the gate %j is no spec", (gate, message) => {
  expect(() => parseSpec({ gate })).toThrow(message);
});

const LATEST = { metrics: ["quality"], gate: { baseline: "results/main.jsonl/latest.json" } };

test("a latest.json is pinned when the run starts", async () => {
  const { evaluate, runtime, drop, drain, waiting, latest } = results();
  const first = await evaluate(good, undefined, "main.jsonl");
  await runtime.bucket("inbox").write("next.evalweir.json", JSON.stringify(LATEST));
  await drop("next.jsonl", jsonl(bad));
  await drain(() => (waiting[0]?.topic.endsWith("wakes") ? waiting.splice(0, 1) : []));
  const held = waiting.splice(0);
  await evaluate(bad, undefined, "main.jsonl");
  waiting.push(...held);
  await drain();
  expect((await latest("next.jsonl")).gate).toMatchObject({ passed: false, baseline: first.run.id });
});

test("neither a refused upload nor the run's own first try becomes its baseline", async () => {
  const { evaluate, runtime, drain, latest } = results();
  const upload = (rows: unknown[], spec?: object) => evaluate(rows, spec, "main.jsonl");
  const first = await upload(good);
  expect((await upload([], LATEST)).run.status).toBe("failed");
  await retryRun(runtime, (await upload(failing(20), LATEST)).run.id);
  await drain();
  expect(await latest("main.jsonl")).toMatchObject({
    run: { attempt: 2 },
    gate: { passed: false, baseline: first.run.id },
  });
});

test("a regression fails however often it is dropped, until one is accepted by its id", async () => {
  const { evaluate } = results();
  const upload = (rows: unknown[], spec: object = LATEST) => evaluate(rows, spec, "main.jsonl");
  const first = await upload(good, { metrics: ["quality"] });
  const drops = [await upload(bad), await upload(bad), await upload(bad)];
  for (const { gate } of drops) expect(gate).toMatchObject({ passed: false, baseline: first.run.id });

  const accepted = await upload(bad, { ...LATEST, gate: { baseline: drops[0].run.id } });
  expect((await upload(bad)).gate).toMatchObject({ passed: true, baseline: accepted.run.id });
});

test("small falls do not add up along a series, even as its rows change", async () => {
  const { evaluate } = results();
  const upload = (wrong: number, spec: object = LATEST) =>
    evaluate(scoring(times(300 + wrong, (i) => Number(i >= wrong))), spec, "main.jsonl");
  const first = await upload(0, { metrics: ["quality"] });
  const gates = [];
  for (const wrong of [2, 4, 6, 8, 10]) gates.push((await upload(wrong)).gate);
  expect(gates[0]).toMatchObject({ passed: true, series_start: first.run.id });
  const failed = gates.find(({ passed }) => !passed);
  expect(failed.checks).toMatchObject([
    { passed: true },
    { detail: expect.stringContaining(`since run ${first.run.id}`) },
  ]);

  const last = await upload(10);
  const accepted = await upload(10, { ...LATEST, gate: { baseline: last.run.id } });
  expect((await upload(12)).gate).toMatchObject({ passed: true, series_start: accepted.run.id });
});

test("nor does it get in by a try that ran before its spec arrived", async () => {
  const { evaluate, runtime, drop, drain, latest } = results();
  const first = await evaluate(good, undefined, "main.jsonl");
  await evaluate(bad, undefined, "main.jsonl");
  await runtime.clock.advance(1);
  await runtime.bucket("inbox").delete("main.evalweir.json");
  await drop("main.evalweir.yaml", JSON.stringify(LATEST));
  await drain();
  expect(await latest("main.jsonl")).toMatchObject({ run: { attempt: 2 }, gate: { passed: false } });
  expect((await evaluate(bad, LATEST)).gate).toMatchObject({ passed: false, baseline: first.run.id });
});

test("a series in which every run failed its gate is no baseline", async () => {
  const { evaluate } = results();
  await evaluate(bad, { metrics: ["quality"], gate: { require: { quality: "> 0.7" } } }, "main.jsonl");
  expect((await evaluate(bad, LATEST)).run.error.message).toContain("did not fail its gate");
});

test("compare --gate chooses its baseline alike, and never holds a run against itself", async () => {
  const { evaluate, runtime } = results();
  const first = await evaluate(good, undefined, "main.jsonl");
  await evaluate(bad, LATEST, "main.jsonl");
  const { run } = await evaluate(bad, undefined, "main.jsonl");
  const gated = (baseline: string) => compareRuns(runtime, [baseline, run.id], { gate: {} });
  expect(await gated("main.jsonl/latest.json")).toMatchObject({
    baseline: first.run.id,
    gate: { passed: false },
  });
  await expect(gated(run.id)).rejects.toThrow("the very run");
});

test("a metric that followed from the columns cannot leave the gate with its column", async () => {
  const { evaluate } = results();
  const calls = [{ tool_name: "open", tool_input: {} }];
  const texts = good.map((row) => ({ ...row, reference: row.response }));
  const whole = texts.map((row) => ({ ...row, predicted_trajectory: calls, reference_trajectory: calls }));
  const gate = { baseline: (await evaluate(whole, {})).run.id };
  expect((await evaluate(texts, { gate })).run.error.message).toContain("cannot compare trajectory_");
  expect((await evaluate(texts, { gate, metrics: ["exact_match"] })).gate.passed).toBe(true);
});
