import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportRun } from "../../cli/commands/export.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { results, scoring, times } from "../support/results.ts";
import { jsonl, workspace } from "../support/workspace.ts";

const answers = (right: number) =>
  jsonl(
    times(40, (id) => ({
      id,
      prompt: `q${id}`,
      response: id < right ? "RIGHT" : "wrong",
      reference: "RIGHT",
    })),
  );

/** Prefers the right answer; between two wrong ones, whichever stands first. */
const judge = () =>
  startModelServer({
    reply: ({ prompt }) => {
      const second = /<response_b-\w+>\n(\w+)/.exec(prompt)![1];
      return JSON.stringify({ explanation: "Because.", choice: second === "RIGHT" ? "B" : "A" });
    },
  });

test("compare exits with 1 for a failed gate, and with 2 for what it cannot compare", async () => {
  const { cli, write, read } = workspace();
  await cli(["run", write("a.jsonl", answers(40)), "--metrics", "exact_match", "--out", "a"]);
  await cli(["run", write("b.jsonl", answers(10)), "--metrics", "exact_match", "--out", "b"]);
  write("cut.json", read("b/result.json").slice(0, -500));
  const [plain, gated, gain, cut, csv] = await Promise.all([
    cli(["compare", "a", "b/summary.json", "--html", "page.html"]),
    cli(["compare", "a", "b", "--gate", "--json"]),
    cli(["compare", "b", "a/", "--gate"]),
    cli(["compare", "a", "cut.json", "--gate"]),
    cli(["export", "b", "--format", "csv"]),
  ]);
  expect([plain, gated, gain, cut, csv].map(({ status }) => status)).toEqual([0, 1, 0, 2, 0]);
  expect(plain.stdout).toMatch(/^exact_match +1\.0000 +0\.2500 +-0\.7500 .* 40 +worse$/m);
  expect(read("page.html")).toContain("exact_match");
  expect(JSON.parse(gated.stdout).candidates[0].metrics.exact_match).toMatchObject({
    pairs: 40,
    difference: -0.75,
  });
  expect(plain.stdout).toContain("Worst changes in exact_match");
  expect(cut.stderr).toContain("cut short");
  expect(csv.stdout.split("\r\n")).toHaveLength(42);
});

test("the table and the gate show one interval, by name, and options add up", async () => {
  const { cli, write } = workspace();
  const metrics = ["--metrics", "exact_match,chrf,bleu"];
  await Promise.all([
    cli(["run", write("a.jsonl", answers(40)), ...metrics, "--out", "a", "--run", "old"]),
    cli(["run", write("b.jsonl", answers(20)), ...metrics, "--out", "b"]),
  ]);
  const args = ["compare", "a", "b", "--metrics", "exact_match", "--metrics", "chrf"];
  const [tolerant, text, json, twins, named] = await Promise.all([
    cli([...args, "--tolerate", "chrf=0.9,exact_match=0.5"]),
    cli([...args, "--max-drop", "chrf=0.9,exact_match=0.01"]),
    cli([...args, "--json"]),
    cli(["compare", "a", "a"]),
    cli(["compare", "old", "new"]),
  ]);
  const { baseline, candidates } = JSON.parse(json.stdout);
  expect(Object.keys(candidates[0].metrics)).toEqual(["exact_match", "chrf"]);
  const interval = candidates[0].metrics.chrf.adjusted.map((end: number) => end.toFixed(4)).join(" to ");
  expect(text.stdout).toMatch(/ adjusted 95% interval +pairs/);
  expect(text.stdout).toContain(`  ${interval}  `);
  expect(text.stdout).toContain(`(adjusted 95% interval ${interval})`);
  expect(text.stdout).toContain(`Gate failed against run old (${baseline})`);
  expect(text.stdout).toMatch(/^pass +chrf +a drop of over 0.9 is ruled out .*"worse" still fails$/m);
  expect(text.stdout).toMatch(/^FAIL +exact_match +a drop of over 0.01 is not ruled out/m);
  expect(tolerant.status).toBe(0);
  expect(tolerant.stdout).toMatch(/^pass +exact_match +worse, within the tolerated 0.5: /m);
  expect(twins.stdout).toMatch(/^chrf .* no row differs +40 +same$/m);
  expect(named.stderr).toMatch(new RegExp(`no result "old".* has the id ${baseline}`));
});

test("only a spec on the command line may name a folder on this machine", async () => {
  const { cli, write, path, serve, awaitJson } = workspace();
  await cli(["run", write("a.jsonl", answers(40)), "--out", "base"]);
  const [gated] = await Promise.all([
    cli(["run", write("b.jsonl", answers(10)), "--set", "gate.baseline=base", "--out", "out"]),
    serve(),
  ]);
  expect(gated).toMatchObject({ status: 1, stdout: expect.stringContaining("Gate failed against run") });

  for (const [i, baseline] of [path("base"), "base", "../../base"].entries()) {
    write(`.evalweir/inbox/${i}.evalweir.json`, JSON.stringify({ gate: { baseline } }));
    write(`.evalweir/inbox/${i}.jsonl`, answers(40));
  }
  const dropped = await Promise.all(times(3, (i) => awaitJson(`.evalweir/results/${i}.jsonl/latest.json`)));
  expect(dropped.map(({ run }) => run.error.code)).toEqual(times(3, () => "not_found"));
  expect(dropped[0].run.error.message).toContain(`under ${path(".evalweir/results")}`);
  expect((await cli(["retry", dropped[0].run.id])).stderr).toContain("there is no result");
});

test("a regression that overwrote its baseline does not pass the second time", async () => {
  const { cli, write } = workspace();
  await cli(["run", write("a.jsonl", answers(40)), "--out", "out"]);
  const gated = ["run", write("b.jsonl", answers(10)), "--set", "gate.baseline=out", "--out", "out"];
  expect((await cli(gated)).status).toBe(1);
  const again = await cli(gated);
  expect([again.status, again.stdout + again.stderr]).toEqual([
    2,
    expect.stringContaining("was overwritten"),
  ]);
});

test("files are written only to this machine", async () => {
  const { cli, path } = workspace();
  const refused = await Promise.all([
    cli(["export", "a", "--format", "csv", "--out", "gs://bucket/a"]),
    cli(["compare", "a", "b", "--html", "gs://bucket/a.html"]),
  ]);
  for (const { stderr } of refused) expect(stderr).toContain("a path on this machine");

  const { runtime, evaluate } = results();
  const { run } = await evaluate(scoring([1]));
  await expect(exportRun(new Evaluations(runtime), run.id, { format: "csv", json: true })).rejects.toThrow(
    "with --out",
  );
  const out = path("rows.csv");
  await expect(exportRun(new Evaluations(runtime), run.id, { format: "csv", out })).rejects.toThrow(
    `redirect with > ${out}`,
  );
});

test("--judge chooses between the stored responses, and pays once", async () => {
  await using server = await judge();
  const { cli, write } = workspace(server.env);
  await cli(["run", write("a.jsonl", answers(30)), "--metrics", "chrf", "--out", "a"]);
  const template = ["--set", "prompt_template=TILTED {prompt}"];
  await cli(["run", write("b.jsonl", answers(10)), "--metrics", "bleu", "--out", "b", ...template]);
  const args = [
    "compare",
    "a",
    "b",
    "--judge",
    "pairwise_question_answering_quality",
    "--set",
    "judge.model=openai:judge",
    "--json",
  ];
  const { metrics } = JSON.parse((await cli(args)).stdout).candidates[0];
  expect(Object.values(metrics)).toMatchObject([
    { wins: 0, ties: 20, losses: 20, difference: -0.5, verdict: "worse" },
  ]);
  expect((await cli([...args, "--gate", "--metrics", "pairwise_question_answering_quality"])).status).toBe(1);
  // The second command makes one call, to check the judge's version.
  expect(server.calls).toHaveLength(41);
  expect(server.calls.some(({ prompt }) => prompt.includes("TILTED"))).toBe(false);
});

test("calibrate reads the labels of a run's page, or a sheet", async () => {
  const { cli, write, evaluate } = workspace();
  const rows = times(4, (id) => ({ id, response: "a", reference: id < 2 ? "a" : "b" }));
  const { summary } = await evaluate([write("a.jsonl", jsonl(rows)), "--metrics", "exact_match"]);
  const args = ["calibrate", summary.run.id, "--metric", "exact_match", "--json"];
  const labels = [0, 2].map((position) => ({
    run: summary.run.id,
    metric: "exact_match",
    position,
    label: 1,
  }));
  writeFileSync(join(summary.run.output, "labels.json"), JSON.stringify({ labels }));
  const sheet = write("sheet.csv", "id,label\n0,pass\n2,fail\n3,fail\n");
  const answers = await Promise.all([cli(args), cli([...args, "--labels-from", sheet])]);
  expect(answers.map(({ stdout }) => JSON.parse(stdout))).toMatchObject([
    { rows: { labelled: 2 }, agreement: { accuracy: 0.5 } },
    { rows: { labelled: 3 }, agreement: { accuracy: 1 } },
  ]);
});

test("calibrate finds a judge's position and length bias", async () => {
  await using server = await judge();
  const { cli, write } = workspace(server.env);
  const rows = times(8, (id) => ({
    prompt: `q${id}`,
    response: id < 4 ? "RIGHT" : "wrong",
    baseline_model_response: "no",
    human: id < 4 ? "candidate" : "BASELINE",
  }));
  const spec = ["--metrics", "pairwise_fluency", "--set", "judge.model=openai:judge"];
  await cli(["run", write("a.jsonl", jsonl(rows)), ...spec, "--out", "a"]);
  const args = ["calibrate", "a", "--metric", "pairwise_fluency", "--labels", "human"];
  const [json, text] = await Promise.all([cli([...args, "--json"]), cli(args)]);
  expect(JSON.parse(json.stdout)).toMatchObject({
    agreement: { accuracy: 0.5, confusion: { labels: ["BASELINE", "TIE", "CANDIDATE"] } },
    position_bias: { consistency: 0.5, bias: 0.5 },
    length_bias: { judge: 0.75, labels: 0.5, bias: 0.25 },
  });
  expect(text.stdout).toMatch(/^BASELINE +0 +4 +0$/m);
});
