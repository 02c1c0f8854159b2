import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { comparable, sentencePairs } from "../../support/rows.ts";
import { jsonl, workspace } from "../../support/workspace.ts";

const EXAMPLE = join(import.meta.dirname, "../../../examples/support-answers.jsonl");
const GOOD = { response: "the gate", reference: "the gate" };

test("the example prints a table, and its run can be listed and shown", async () => {
  const { cli, read } = workspace();
  const { status, stdout } = await cli(["run", EXAMPLE, "--out", "out", "--run", "v1"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^exact_match +0\.1667 /m);
  const { run } = JSON.parse(read("out/summary.json"));
  expect(JSON.parse(read("out/result.json")).metrics_table).toHaveLength(12);
  expect((await cli(["runs"])).stdout).toMatch(new RegExp(`${run.id} .* succeeded +12 +0 +support-bot / v1`));
  expect(JSON.parse((await cli(["runs", run.id, "--json"])).stdout)).toEqual(
    JSON.parse(read("out/summary.json")),
  );
});

test("any number of workers gives the same result", async () => {
  const { evaluate, write } = workspace();
  // Threads start only for an input of 8 MB.
  const rows = sentencePairs(2000).map((row) => ({ ...row, padding: "x".repeat(4400) }));
  const file = write("a.jsonl", jsonl(rows));
  const results = [];
  for (const workers of ["1", "2", "4"]) {
    const { result } = await evaluate([file, "--set", "slice_by=group"], {
      env: { EVALWEIR_WORKERS: workers },
    });
    results.push(JSON.stringify(comparable(result)));
  }
  expect(JSON.parse(results[0]!).summary_metrics.row_count).toBe(2000);
  expect(new Set(results).size).toBe(1);
});

test("a finished run is not served in place of a new one", async () => {
  const { evaluate, write } = workspace();
  const file = write("a.jsonl", jsonl([GOOD]));
  expect((await evaluate([file])).summary.run.id).not.toBe((await evaluate([file])).summary.run.id);
});

test("several files, a folder and standard input are datasets", async () => {
  const { evaluate, write } = workspace();
  const files = [write("parts/1.jsonl", jsonl([GOOD])), write("parts/2.csv", "response,reference\na,b\n")];
  const runs = [
    evaluate(files),
    evaluate(["parts"]),
    evaluate(["-"], { input: "response,reference\na,a\na,b" }),
  ];
  for (const { summary } of await Promise.all(runs)) {
    expect(summary.summary_metrics).toMatchObject({ row_count: 2, "exact_match/mean": 0.5 });
  }
});

test("a folder's own spec applies to it, and a result copied into it is no shard", async () => {
  const { cli, write } = workspace();
  write("parts/1.jsonl", jsonl([GOOD]));
  write("parts/evalweir.yaml", "metrics: [chrf]\noutputs: [jsonl, csv]");
  await cli(["run", "parts", "--out", "parts"]);
  const summary = JSON.parse((await cli(["run", "parts", "--json", "--set", "run=1.10"])).stdout);
  expect(summary.summary_metrics).toMatchObject({ row_count: 1, "chrf/mean": 1 });
  expect(summary.metadata.experiment_run).toBe("1.10");
});

test("the command line is laid over the spec", async () => {
  const { evaluate, write } = workspace();
  write("evalweir.yaml", "metrics: [chrf, { metric: bleu, name: wmt, tokenizer: 13a }]");
  const args = [
    write("a.jsonl", jsonl([GOOD])),
    "--metrics",
    "wmt,rouge_1",
    "--set",
    "metrics.rouge_1.use_stemmer=true",
  ];
  const { statistics } = (await evaluate(args)).summary;
  expect(Object.keys(statistics)).toEqual(["wmt", "rouge_1"]);
  expect(statistics.wmt.signature).toContain("tokenizer:13a");
  expect(statistics.rouge_1.signature).toContain("use_stemmer:true");
});

test.each([
  [["a.jsonl"], 3, ""],
  [["a.jsonl", "--set", "max_failed=0.5"], 0, ""],
  [["a.jsonl", "--metrics", "blue"], 2, 'did you mean "bleu"'],
  [["a.jsonl", "--set", "metrics.bleu.tokenizer=zh"], 2, "list them with --metrics"],
  [["nowhere.jsonl"], 2, "there is no file nowhere.jsonl"],
  [["a.jsonl", "--fast"], 2, "unknown option"],
])("run %j exits with %i", async (args, status, message) => {
  const { cli, write } = workspace();
  write("a.jsonl", jsonl([GOOD, { response: "no reference" }]));
  expect(await cli(["run", ...args])).toMatchObject({ status, stderr: expect.stringContaining(message) });
});

test("a row's text cannot drive the terminal", async () => {
  const { cli, write } = workspace();
  const file = write("a.jsonl", jsonl([{ ...GOOD, group: "\x1b[2Jgone" }]));
  const { stdout } = await cli(["run", file, "--set", "slice_by=group"]);
  expect(stdout).toContain("\\u001b[2Jgone");
  expect(stdout).not.toContain("\x1b");
});

test("`metrics` lists every metric on one screen, by family", async () => {
  const { cli } = workspace();
  const { stdout } = await cli(["metrics"]);
  const all = JSON.parse((await cli(["metrics", "--json"])).stdout);
  expect(stdout.split(/[\s,]+/)).toEqual(expect.arrayContaining(all.map(({ name }) => name)));
  expect(stdout).toMatch(/^retrieval +ndcg, /m);
  expect(stdout).toMatch(/^(.{0,100}\n){1,24}$/);
});

test("what `metrics NAME` prints is a spec's entry", async () => {
  const { cli, evaluate, write } = workspace();
  write("evalweir.yaml", `metrics:\n${(await cli(["metrics", "bleu"])).stdout}`);
  expect((await evaluate([write("a.jsonl", jsonl([GOOD]))])).summary.summary_metrics["bleu/mean"]).toBe(1);
});

test("--out replaces an earlier result whole, and never a dataset", async () => {
  const { cli, write, path } = workspace();
  const file = write("a.jsonl", jsonl([GOOD]));
  await cli(["run", file, "--out", "out", "--set", "outputs=[csv]"]);
  expect(await cli(["run", "out/result.csv", "--out", "out"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("would replace"),
  });
  expect((await cli(["run", file, "--out", file])).stderr).toContain("is a file");
  await cli(["run", file, "--out", "out"]);
  expect(readdirSync(path("out"))).toEqual(["report.html", "result.json", "summary.json"]);
});

test("a slip does not cost the result in --out, which may be the gate's baseline", async () => {
  const { cli, write, path } = workspace();
  const run = (metrics: string, ...more: string[]) =>
    cli([
      "run",
      write("a.jsonl", jsonl([1, 2].map((id) => ({ ...GOOD, id })))),
      "--metrics",
      metrics,
      "--out",
      "out",
      ...more,
    ]);
  const status = () => JSON.parse(readFileSync(path("out/summary.json"), "utf8")).run.status;
  await run("blue");
  expect(status()).toBe("failed");
  await run("bleu");
  expect(await run("blue")).toMatchObject({ status: 2, stderr: expect.stringContaining("out still holds") });
  expect(status()).toBe("succeeded");

  await cli(["export", "out", "--format", "markdown", "--out", "out"]);
  expect(await run("bleu", "--set", "gate.baseline=out")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("not from this run: summary.md"),
  });
});

test("--metrics may be repeated", async () => {
  const { cli, write } = workspace();
  const file = write("a.jsonl", jsonl([GOOD]));
  const { stdout } = await cli(["run", file, "--metrics", "bleu,rouge_1", "--metrics", "chrf", "--json"]);
  expect(Object.keys(JSON.parse(stdout).statistics)).toEqual(["bleu", "rouge_1", "chrf"]);
});

test.each(["summary.json", "result.json", "report.html"])("--out refuses another tool's %s", async (name) => {
  const { write, read, cli } = workspace();
  write("a.jsonl", '{"response":"a","reference":"a"}\n');
  write(`out/${name}`, '{"passed": 12}');
  expect(await cli(["run", "a.jsonl", "--out", "out"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`out/${name}, which evalweir did not write`),
  });
  expect(read(`out/${name}`)).toBe('{"passed": 12}');
});

test("200 classes in 1,000 slices make a small summary", async () => {
  const { write, evaluate } = workspace();
  const labels = Array.from({ length: 200 }, (_, n) => `c${n}`);
  const rows = Array.from({ length: 1000 }, (_, n) => {
    return { response: labels[n % 200], reference: labels[n % 200], a: n % 500, b: n >> 1 };
  });
  write("a.jsonl", jsonl(rows));
  write(
    "a.evalweir.yaml",
    JSON.stringify({ metrics: [{ metric: "classification", labels }], slice_by: ["a", "b"] }),
  );
  const { summary, text } = await evaluate(["a.jsonl"]);
  expect(text.length).toBeLessThan(1e6);
  expect(summary.statistics.classification.confusion.matrix).toHaveLength(200);
  expect(summary.slices.a["0"].summary_metrics["classification/macro_recall"]).toBe(2 / 200);
});
