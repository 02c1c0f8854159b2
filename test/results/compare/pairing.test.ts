import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compareRuns } from "../../../shared/runs/compare.ts";
import { results, scoring, times } from "../../support/results.ts";

const asked = (prompt: string, response: number, more = {}) => ({
  prompt,
  response: String(response),
  ...more,
});

test("rows pair by id in any order, and the rest are counted", async () => {
  const rows = scoring([0.1, 0.2, 0.3, 0.4]);
  const found = await results().compare([rows, [{ id: "new", response: "1" }, ...rows.slice(2).reverse()]]);
  expect(found).toMatchObject({ paired: 2, unpaired: { baseline: 2, candidate: 1 } });
  expect(found.metrics.quality).toMatchObject({ pairs: 2, difference: 0, verdict: "same" });
});

test("ids are told apart digit for digit, and 7, 7.0 and its text are one", async () => {
  const { metrics } = await results().compare([
    '{"id":9007199254740993,"response":"1"}\n{"id":9007199254740992,"response":"0"}\n{"id":7.0,"response":"1"}',
    '{"id":"7","response":"1"}\n{"id":"9007199254740992","response":"1"}\n{"id":9007199254740993,"response":"0"}',
  ]);
  expect(metrics.quality).toMatchObject({ wins: 1, ties: 1, losses: 1 });
  expect(metrics.quality!.changed.worse[0]!.id).toBe("9007199254740993");
});

test("without ids, or with new ones in each run, rows pair by their inputs", async () => {
  for (const idOf of [() => ({}), (id: string) => ({ id })]) {
    const { comparison, metrics } = await results().compare([
      [asked("a", 0, idOf("r1")), asked("b", 1, idOf("r2"))],
      [asked("b", 1, idOf("r3")), asked("a", 0, idOf("r4"))],
    ]);
    expect(comparison.paired_by).toEqual(["prompt"]);
    expect(metrics.quality).toMatchObject({ pairs: 2, verdict: "same" });
  }
});

test("a template and a column mapping do not hide the inputs", async () => {
  const { evaluate, runtime } = results();
  const metrics = ["quality"];
  const runs = [
    await evaluate([asked("a", 0), asked("b", 1)], { metrics }),
    await evaluate([asked("b", 1), asked("a", 0)], { metrics, prompt_template: "Say: {prompt}" }),
    await evaluate(
      [
        { q: "b", out: "1" },
        { q: "a", out: "0" },
      ],
      {
        metrics,
        columns: { prompt: "q", response: "out" },
        prompt_template: "Tell: {prompt}",
      },
    ),
  ];
  const { candidates } = await compareRuns(
    runtime,
    runs.map(({ run }) => run.id),
  );
  expect(candidates.map(({ metrics }) => metrics.quality)).toMatchObject(
    times(2, () => ({ pairs: 2, verdict: "same" })),
  );
});

test("rows that share only a label pair by their other columns", async () => {
  const rows = (model: string) =>
    times(6, (i) => ({
      text: `t${i}`,
      reference: "yes",
      response: `${i / 10}`,
      model,
      cost: i + model.length / 7,
    }));
  const found = await results().compare([rows("old"), rows("newer").reverse().slice(1)]);
  expect(found.metrics.quality).toMatchObject({ pairs: 5, verdict: "same" });
});

test("an id that two shards both use pairs by the inputs too", async () => {
  const rows = [asked("a", 0, { id: 1 }), asked("b", 1, { id: 1 }), asked("c", 1, { id: 2 })];
  const { metrics } = await results().compare([rows, [asked("b", 0, { id: 1 }), asked("a", 1, { id: 1 })]]);
  expect(metrics.quality).toMatchObject({ pairs: 2, wins: 1, losses: 1 });
});

test("repeats of a row are no new evidence", async () => {
  const rows = (shift: number) => times(4, (i) => asked(`q${i}`, i === 0 ? 0.5 + shift : 0.5));
  const repeated = (shift: number) => times(50, () => rows(shift)).flat();
  const { quality } = (await results().compare([repeated(0), repeated(0.4)])).metrics;
  expect(quality).toMatchObject({ pairs: 200, wins: 50, ties: 150, verdict: "inconclusive" });
  expect(quality!.difference).toBeCloseTo(0.1);
});

test("a run is the same as any shuffle of itself, repeats and all", async () => {
  const row = fc.record({
    prompt: fc.constantFrom("a", "b", "c"),
    response: fc.nat(10).map((n) => `${n / 10}`),
  });
  const shuffles = fc
    .array(row, { minLength: 1 })
    .chain((rows) => fc.tuple(fc.constant(rows), fc.shuffledSubarray(rows, { minLength: rows.length })));
  const property = fc.asyncProperty(shuffles, async (runs) => {
    const { metrics } = await results().compare(runs);
    expect(metrics.quality).toMatchObject({ pairs: runs[0].length, verdict: "same" });
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("--pair-by names the columns", async () => {
  const runs = [[asked("Say a", 0, { key: "a" })], [asked("Tell a", 1, { key: "a" })]];
  expect((await results().compare(runs, undefined, { pairBy: ["key"] })).paired).toBe(1);
});

test.each([
  ["no_pairs", [asked("a", 1)], [asked("b", 1)]],
  ["no_pairs", [{ id: 1, response: "1" }], [{ id: 2, response: "1" }]],
  ["rows_not_distinct", [{ response: "1" }], [{ response: "0" }]],
  ["rows_not_distinct", [{ response: "1" }, { response: "0" }], [{ response: "0" }, { response: "1" }]],
  ["rows_not_distinct", ...times(2, () => times(4, (i) => ({ reference: `${i % 2}`, response: "1" })))],
])("rows never pair by position: %s", async (code, ...runs) => {
  await expect(results().compare(runs as unknown[][])).rejects.toMatchObject({ code });
});

test("the output of two batch jobs pairs by the caller's ids", async () => {
  const job = (name: string) =>
    times(6, (i) => ({ id: `batch_req_${name}${i}`, custom_id: `q${i}`, response: `${i / 10}` }));
  const { paired, metrics } = await results().compare([job("a"), job("b").toReversed()]);
  expect([paired, metrics.quality!.verdict]).toEqual([6, "same"]);
});

test("a column with no name does not make all rows one case", async () => {
  const runs = [scoring([0, 1]), scoring([1, 0])];
  await expect(results().compare(runs, undefined, { pairBy: [""] })).rejects.toThrow('the column ""');
});

const referring = (size: number, reference: (id: number) => unknown) =>
  times(size, (id) => ({ id, response: "1", reference: reference(id) }));

test.each([
  ["all differ", (id: number) => `Russian ${id}`, "the reference differs in 10 of 10 pairs checked"],
  ["most differ", (id: number) => (id < 6 ? "other" : [`${id}`, "b"]), "differs in 6 of 10"],
  ["a few were corrected", (id: number) => (id < 5 ? "other" : [`${id}`, "b"]), undefined],
  ["lists were saved as text", (id: number) => `['${id}', 'b']`, undefined],
  ["one run has none", () => undefined, undefined],
])("runs of different datasets are refused, where references %s", async (_, reference, expected) => {
  const runs = [referring(10, (id) => [`${id}`, "b"]), referring(10, reference).reverse()];
  const refusal = await results()
    .compare(runs)
    .then(
      () => undefined,
      (error) => `${error.code} ${error.message}`,
    );
  expect(refusal).toEqual(expected && expect.stringMatching(`^different_datasets .*${expected}`));
  const { warning } = await results().compare(runs, undefined, { pairBy: ["id"] });
  expect(warning).toEqual(expected && expect.stringContaining(expected));
});

test("large runs are checked on a sample, and it is an error of a spec's gate", async () => {
  const { evaluate } = results();
  const rows = (language: string) => times(3000, (id) => ({ id, response: "1", source: language + id }));
  const baseline = (await evaluate(rows("de"))).run.id;
  const { gate } = await evaluate(rows("ru").reverse(), { metrics: ["quality"], gate: { baseline } });
  expect(gate).toMatchObject({ passed: false, error: { code: "different_datasets" } });
  const [, checked] = /the source differs in ([\d,]+) of \1 pairs/.exec(gate.error.message)!;
  expect(Math.abs(Number(checked!.replace(",", "")) - 1000)).toBeLessThan(100);
});

test("prompts may be reworded, but not unrelated", async () => {
  const rows = (prompt: (id: number) => string) => times(40, (id) => asked(prompt(id), 1, { id }));
  const against = (prompt: (id: number) => string) =>
    results().compare([rows((id) => `What is the capital of land${id}?`), rows(prompt)]);
  expect((await against((id) => `Be brief. Name the capital: land${id}`)).paired).toBe(40);
  expect((await against(() => "Name the capital")).paired).toBe(40);
  await expect(against((id) => `What is the square of ${id}?`)).rejects.toMatchObject({
    code: "different_datasets",
  });
});

test("one dataset that was numbered in another order pairs by its inputs", async () => {
  const rows = times(10, (i) => asked(`q${i}`, i / 10, { reference: `a${i}` }));
  const runs = [rows, rows.toReversed()].map((run) => run.map((row, id) => ({ ...row, id })));
  expect((await results().compare(runs)).metrics.quality).toMatchObject({ pairs: 10, verdict: "same" });
});

test.each([
  ["id", {}],
  ["task", { group_by: "task" }],
])("trials that share their %s are one case, even if a seed tells them apart", async (key, spec) => {
  const rows = (gain: number) =>
    times(200, (i) => ({ [key]: i % 5, seed: Math.floor(i / 5), response: `${i % 5 ? 0.5 : 0.5 + gain}` }));
  const { metrics } = await results().compare([rows(0), rows(0.3)], { metrics: ["quality"], ...spec });
  expect(metrics.quality).toMatchObject({ pairs: 200, cases: 5, verdict: "inconclusive" });
});
