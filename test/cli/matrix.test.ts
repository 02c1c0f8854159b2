import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { EvalTask } from "../../shared/library/index.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { startRowServer } from "../fakes/row-server.ts";
import { eventually, jsonl, workspace } from "../support/workspace.ts";

const ROWS = Array.from({ length: 30 }, (_, n) => ({ question: `number ${n}`, reference: `item ${n}` }));
const EVALWEIR_PRICES = '{"openai:small": {"input": 1, "output": 1}}';
const answer = (prompt: string) => `item ${/\d+/.exec(prompt)![0]}`;

test("a matrix has a dry run, resumes after Ctrl-C, and prints its runs and their comparison", async () => {
  const released = Promise.withResolvers<void>();
  await using model = await startModelServer({
    reply: ({ prompt, body }) => (body.temperature === 0 && body.seed === 7 ? answer(prompt) : "no"),
  });
  await using app = await startRowServer(() =>
    released.promise.then(() => ({ response: "no", trace: Math.random().toString(36) })),
  );
  const { write, cli, start, read, path } = workspace({
    ...model.env,
    EVALWEIR_PRICES,
    EVALWEIR_HTTP_URL_APP: app.url,
  });
  const matrix = {
    model: ["http:app", "openai:small"],
    generation: [{ temperature: 1 }, { temperature: 0 }],
  };
  const spec = {
    matrix,
    prompt_template: "Say {question}",
    generation: { seed: 7 },
    budget_usd: 1,
    metrics: ["exact_match"],
  };
  write("evalweir.yaml", JSON.stringify(spec));
  const run = ["run", write("a.jsonl", jsonl(ROWS))];

  const planned = JSON.parse((await cli([...run, "--dry-run", "--json"])).stdout);
  expect([planned.calls, planned.variants.length, model.calls.length]).toEqual([120, 4, 0]);

  const first = start(run);
  const isDone = async () =>
    JSON.parse((await cli(["runs", "--json"])).stdout).filter(({ run }: any) => run.status === "succeeded")
      .length === 2;
  await eventually(() => model.calls.length === 60 && isDone());
  first.child.kill("SIGINT");
  expect((await first.ended).status).toBe(130);
  released.resolve();

  const { stdout, stderr, status } = await cli([...run, "--json", "--out", "out", "--set", "budget_usd=2"]);
  expect([status, stderr, model.calls.length]).toEqual([0, expect.stringContaining("Resuming"), 60]);
  const { runs, comparison, choice } = JSON.parse(stdout);
  expect(
    runs.map(({ metadata, summary_metrics, run }: any) => [
      metadata.experiment_run,
      summary_metrics["exact_match/mean"],
      run.spec.budget_usd,
    ]),
  ).toEqual([
    ["http:app, temperature=1", 0, 2],
    ["http:app, temperature=0", 0, 2],
    ["openai:small, temperature=1", 0, 1],
    ["openai:small, temperature=0", 1, 1],
  ]);
  expect(new Set(runs.map(({ metadata }: any) => metadata.experiment)).size).toBe(1);
  const ids = runs.map(({ run }: any) => run.id);
  expect(choice.ship).toBe(ids[3]);
  expect(comparison).toEqual(JSON.parse((await cli(["compare", ...ids, "--json"])).stdout));
  expect([existsSync(path("out/report.html")), read("out/matrix.json")]).toEqual([true, stdout]);
  expect(read(".evalweir/notifications.jsonl").trim().split("\n")).toHaveLength(1);

  const { id } = JSON.parse(read("out/summary.json")).run;
  expect((await cli(["runs", id])).stdout).toMatch(/^Ship "openai:small, temperature=0"/);
  expect((await cli(["export", id, "--format", "csv"])).stderr).toContain("name one of its variants");
});

test("the library takes functions as a matrix's models, and adds latency to the default metrics", async () => {
  const echo = (prompt: string) => prompt;
  const result = await new EvalTask({
    dataset: ROWS,
    home: workspace().path("home"),
    matrix: { model: [echo, answer], promptTemplate: ["Say {question}"] },
  }).evaluate();
  const shipped = result.runs!.find(({ run }) => run.id === result.matrix!.choice!.ship)!;
  expect(shipped.metadata.experiment_run).toBe("custom:2-answer");
  expect(shipped.metricsTable[3]!.response).toBe("item 3");
  expect(Object.keys(result.comparison!.metrics)).toContain("latency");
  expect(() => result.metricsTable).toThrow("no table of its own");
});

test("a sampled matrix gives every variant the same cases, and says that it is a sample", async () => {
  const asked: string[] = [];
  await using app = await startRowServer(
    ({ prompt }: any) => (asked.push(prompt), { response: answer(prompt) }),
  );
  const { write, cli } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  const matrix = { prompt_template: ["Say {question}", "Think {question}"] };
  write("evalweir.yaml", JSON.stringify({ matrix, model: "http:app", sample: 10, metrics: ["exact_match"] }));
  const { stdout, status } = await cli(["run", write("a.jsonl", jsonl(ROWS))]);
  expect([status, asked.length, new Set(asked.map(answer)).size]).toEqual([0, 20, 10]);
  expect(stdout).toMatch(/succeeded: a sample of 20 of 60 rows/);
  expect(stdout).toMatch(/^prompt 2 +=?\d \(.*\nEach is a sample of 10 of 30 rows\.$/m);
  const planned = JSON.parse((await cli(["run", "a.jsonl", "--dry-run", "--json"])).stdout);
  expect(planned).toMatchObject({ rows: 20, sample: { least: 20, of: 60 } });
});
