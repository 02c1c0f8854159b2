import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compare, exportResult, Refusal } from "../../shared/library/index.ts";
import { library, UNSET } from "./support.ts";

/** Forty rows, of which the first `right` match their reference. */
const rows = (right: number) =>
  Array.from({ length: 40 }, (_, i) => ({
    id: `q${i}`,
    response: i < right ? "yes" : "no",
    reference: "yes",
  }));

async function evaluated(...rights: number[]) {
  const { space, evaluate } = await library();
  const results = await Array.fromAsync(rights, (right) =>
    evaluate({ dataset: rows(right), metrics: ["exact_match", "rouge_1"] }),
  );
  return { space, results, where: { home: space.path(".evalweir"), env: UNSET } };
}

test("compare takes results, ids and folders, and gives what the command line prints", async () => {
  const { space, results, where } = await evaluated(36, 12);
  const [before, after] = [results[0]!, results[1]!];
  const comparison = await compare(before, after, where);

  expect(comparison.gate).toBeUndefined();
  expect(comparison.candidates).toMatchObject([
    {
      run: after.run.id,
      paired: 40,
      metrics: { exact_match: { difference: expect.closeTo(-0.6), losses: 24, verdict: "worse" } },
    },
  ]);
  expect(await compare(before.run.id, [after.run.output], where)).toEqual(comparison);
  const { stdout } = await space.cli(["compare", before.run.id, after.run.id, "--json"]);
  expect(comparison).toEqual(JSON.parse(stdout));
});

test("a gate fails if any candidate is worse, and maxDrop is a stricter gate", async () => {
  const { results, where } = await evaluated(36, 35, 12);
  const [baseline, close, worse] = [results[0]!, results[1]!, results[2]!];
  const options = { ...where, metrics: ["exact_match"] };

  const both = await compare(baseline, [close, worse], { ...options, gate: true });
  expect(both.gate).toEqual({ passed: false });
  expect(both.candidates.map(({ gate }) => gate!.passed)).toEqual([true, false]);
  expect(Object.keys(both.metrics)).toEqual(["exact_match"]);

  const passes = async (drop: number) =>
    (await compare(baseline, close, { ...options, maxDrop: { exact_match: drop } })).gate!.passed;
  expect([await passes(0.01), await passes(0.5)]).toEqual([false, true]);

  const tolerates = async (fall: number) =>
    (await compare(baseline, close, { ...options, tolerate: { exact_match: fall } })).gate!.passed;
  expect([await tolerates(0.01), await tolerates(0.05)]).toEqual([false, true]);
});

test("exportResult writes into the result's folder or into out, and returns the paths", async () => {
  const { space, results, where } = await evaluated(36);
  const result = results[0]!;

  const [csv, ...others] = await exportResult(result, { ...where, format: "csv" });
  expect([csv, others]).toEqual([join(result.run.output, "result.csv"), []]);
  const lines = readFileSync(csv!, "utf8").trimEnd().split("\r\n");
  expect(lines).toHaveLength(41);
  expect(lines.slice(0, 2)).toEqual([
    "id,response,reference,exact_match/score,rouge_1/score",
    "q0,yes,yes,1,1",
  ]);

  const paths = await exportResult(result.run.id, { ...where, format: "bigquery", out: space.path("new") });
  expect(paths).toEqual([space.path("new/bigquery.jsonl"), space.path("new/bigquery.schema.json")]);
  expect(paths.map((path) => existsSync(path))).toEqual([true, true]);
});

test("some rows are exported alike by the library and the command line, and run again", async () => {
  const { space, results, where: home } = await evaluated(10);
  const { id } = results[0]!.run;
  const choice = { where: "exact_match=0", sample: 5, inputsOnly: true };
  const [path] = await exportResult(id, { ...home, ...choice, format: "jsonl", out: space.path("hard") });
  const flags = ["--where", "exact_match=0", "--where", "reference=yes", "--sample", "5", "--inputs-only"];
  const { stdout } = await space.cli(["export", id, ...flags]);
  expect(stdout).toBe(readFileSync(path!, "utf8"));
  expect(stdout).toMatch(/^(\{"id":"q\d\d","response":"no","reference":"yes"\}\n){5}$/);
  const { summary } = await space.evaluate([path!]);
  expect(summary.summary_metrics).toMatchObject({ row_count: 5, "exact_match/mean": 0 });
});

test("mistakes are refused with their cause", async () => {
  const { results, where } = await evaluated(36);
  const result = results[0]!;
  const mistakes: [() => Promise<unknown>, string, string][] = [
    [() => compare(result, "nothing", where), "not_found", 'there is no result "nothing"'],
    [() => compare(result, [], where), "usage", "2 to 12 runs"],
    [() => compare(result, result, { ...where, gate: true }), "not_comparable", "the very run"],
    [
      () => compare(result, Promise.resolve(result) as never, where),
      "usage",
      "what `evaluate` resolved with",
    ],
    [() => compare(result, result, { ...where, gates: true } as never), "usage", 'did you mean "gate"'],
    [() => exportResult(result, { ...where, format: "csv", sample: 1 }), "usage", "name a folder"],
    [() => exportResult(result, { ...where, format: "junit", sample: 1, out: "x" }), "usage", "a whole run"],
    [
      () => exportResult(result, { ...where, format: "csv", since: "7d", out: "x" }),
      "usage",
      "monitors/NAME",
    ],
    [() => exportResult("monitors/none", { ...where, format: "csv", out: "x" }), "not_found", "monitor"],
    [() => exportResult(result, { ...where, format: "xlsx" as never }), "usage", "format"],
    [() => exportResult(result, { ...where, format: "csv", out: "gs://b/out" }), "usage", "on this machine"],
  ];
  for (const [call, code, words] of mistakes) {
    const error = await call().catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
  }
});
