import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startRowServer } from "../../fakes/row-server.ts";
import { freePorts } from "../../support/loopback.ts";
import { eventually, jsonl, workspace } from "../../support/workspace.ts";

const ROOT = join(import.meta.dirname, "../../..");
const outcomes = (result: any, name: string) =>
  result.metrics_table.map((row: any) => row[`${name}/score`] ?? row[`${name}/reason`].split(":")[0]);

test("an application gets the row and its key, and its other keys become columns", async () => {
  await using app = await startRowServer((row, { url, headers }) =>
    url === "/answer/" && headers.authorization === "Bearer s3cret"
      ? {
          response: row.prompt,
          context: ["found"],
          sure: 0.5,
          cost_usd: 0.25,
          id: "new",
          reference: row.prompt,
        }
      : new Response("", { status: 401 }),
  );
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_MY_APP: `${app.url}/answer/` });
  const metrics = ["exact_match", "cost", { metric: "column", name: "sure", column: "sure" }];
  const spec = {
    model: "http:my-app",
    prompt_template: "Say {word}",
    generation: { temperature: 0 },
    metrics,
  };
  write("evalweir.yaml", JSON.stringify(spec));
  write(
    "a.jsonl",
    jsonl([
      { id: 1, word: "a", reference: "Say a", context: "old" },
      { id: 2, word: "b", reference: "c" },
    ]),
  );
  const refused = await evaluate(["a.jsonl"]);
  expect(refused.summary.run.error.message).toContain("EVALWEIR_HTTP_KEY_MY_APP");

  const env = { EVALWEIR_HTTP_KEY_MY_APP: "s3cret" };
  const { result, text } = await evaluate(["a.jsonl"], { env });
  expect(app.rows).toContainEqual({
    id: 2,
    word: "b",
    reference: "c",
    prompt: "Say b",
    generation: { temperature: 0 },
  });
  expect(result.metrics_table[0]).toMatchObject({
    id: 1,
    context: ["found"],
    "sure/score": 0.5,
    "cost/score": 0.25,
  });
  expect(outcomes(result, "exact_match")).toEqual([1, 0]);
  expect(text).not.toContain("s3cret");
  expect((await evaluate(["a.jsonl"], { env })).summary.run.usage).toMatchObject({ calls: 2, cached: 0 });
});

test("an application's calls are retried and timed, and a bad reply fails only its row", async () => {
  const seen = new Set();
  await using app = await startRowServer(({ prompt }) => {
    const isFirst = !seen.has(prompt) && seen.add(prompt);
    if (/^(429|503)$/.test(prompt) && isFirst) return new Response("", { status: Number(prompt) });
    if (prompt === "400") return new Response("no", { status: 400 });
    if (prompt === "html") return new Response("<p>");
    if (prompt === "hang") return new Promise(() => {});
    return prompt === "other" ? { answer: "ok" } : { response: "ok" };
  });
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  write("evalweir.yaml", "model: http:app\nmetrics: [exact_match]");
  const run = async (prompts: string[], env = {}) =>
    outcomes(
      (
        await evaluate([write("a.jsonl", jsonl(prompts.map((prompt) => ({ prompt, reference: "ok" }))))], {
          env,
        })
      ).result,
      "exact_match",
    );
  expect(await run(["429", "503", "html", "other"])).toEqual([1, 1, "bad_reply", "bad_reply"]);
  expect(await run(["400", "400", "400", "400", "fine"])).toEqual([...Array(4).fill("bad_request"), 1]);
  expect(await run(["hang"], { EVALWEIR_CALL_TIMEOUT_SECONDS: "0.1" })).toEqual(["timed_out"]);
});

test("an application that echoes a log's row does not report the log's time or cost", async () => {
  await using app = await startRowServer((row) => ({ latency_in_seconds: 99, ...row, response: "a" }));
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  write("evalweir.yaml", "model: http:app\nmetrics: [latency, cost]");
  const { result } = await evaluate([
    write("a.jsonl", jsonl([{ prompt: "a", latency_in_seconds: 99, cost_usd: 5 }])),
  ]);
  expect(outcomes(result, "latency")[0]).toBeLessThan(99);
  expect(outcomes(result, "cost")).toEqual(["unknown_price"]);
});

const PROMPTS = jsonl(Array.from({ length: 60 }, (_, i) => ({ prompt: `q${i}`, reference: "a" })));

test.each([
  ["the default budget", "", 2, 25, {}],
  ["budget_usd", "budget_usd: 1", "0.25", 1, {}],
  ["the daily budget", "", 0.25, 1, { EVALWEIR_DAILY_BUDGET_USD: "1" }],
  ["a budget, over its price", "", 2, 25, { EVALWEIR_PRICES: '{"http:app": {"input": 1, "output": 1}}' }],
])("the cost that an application reports counts toward %s", async (_, limit, cost_usd, usd, env) => {
  await using app = await startRowServer(() => ({ response: "a", cost_usd }));
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url, ...env });
  write("evalweir.yaml", `model: http:app\nmetrics: [exact_match]\n${limit}`);
  const { run } = (await evaluate([write("a.jsonl", PROMPTS)])).summary;
  expect(run.error.code).toMatch(/budget_exhausted$/);
  expect(run.usage.usd).toBe(app.rows.length * Number(cost_usd));
  expect(Math.abs(run.usage.usd - usd)).toBeLessThan(Number(cost_usd));
});

test.each(["model: http:app", "matrix: { model: [http:app, http:APP] }"])(
  "with %s, a budget_usd that would limit nothing stops the run at the first reply",
  async (models) => {
    await using app = await startRowServer(() => ({ response: "a" }));
    const { write, cli } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
    write("evalweir.yaml", `${models}\nmetrics: [exact_match]\nbudget_usd: 1`);
    const { stdout, stderr } = await cli(["run", write("a.jsonl", PROMPTS)]);
    expect(stdout + stderr).toContain("have every reply give its cost_usd");
    expect(app.rows.length).toBeLessThan(5);
    expect((await cli(["run", "a.jsonl", "--set", "max_calls=200"])).status).toBe(0);
  },
);

test("a failed row's cost is charged, and a cost that is no amount fails its row", async () => {
  await using app = await startRowServer(({ reply }) => reply);
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  write("evalweir.yaml", "model: http:app\nmetrics: [cost]");
  const replies = [{ cost_usd: 1 }, ...[0, -1, "free"].map((cost_usd) => ({ response: "a", cost_usd }))];
  const { result } = await evaluate([write("a.jsonl", jsonl(replies.map((reply) => ({ reply }))))]);
  expect(outcomes(result, "cost")).toEqual(["bad_reply", 0, "bad_reply", "bad_reply"]);
  // A call whose cost is not known is charged the highest that was reported.
  expect(result.run.usage).toMatchObject({ usd: 3, unconfirmed_usd: 2 });
});

test("an application's long integers keep their digits", async () => {
  const id = "12345678901234567891";
  const steps = `[{"tool_name":"f","tool_input":{"id":${id}}}]`;
  await using app = await startRowServer(
    () => new Response(`{"response":${id},"retrieved_ids":[${id}],"trajectory":${steps}}`),
  );
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  const metrics = ["exact_match", "trajectory_exact_match", "mrr"];
  write("evalweir.yaml", JSON.stringify({ model: "http:app", metrics }));
  const row = `{"prompt":"a","reference":"${id}","relevance":{"${id}":1},"reference_trajectory":${steps}}`;
  const { result } = await evaluate([write("a.jsonl", row)]);
  expect(metrics.flatMap((name) => outcomes(result, name))).toEqual([1, 1, 1]);
});

test("a 403 or 404 from an application that has answered fails only its row", async () => {
  await using app = await startRowServer(({ status }) => Response.json({ response: "a" }, { status }));
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_APP: app.url });
  write("evalweir.yaml", "model: http:app\nmetrics: [exact_match]");
  // More good rows than are sent at once, so that one is answered first.
  const rows = [...Array(40).fill(200), 403, 404].map((status) => ({ status, reference: "a" }));
  const { result } = await evaluate([write("a.jsonl", jsonl(rows))]);
  expect(outcomes(result, "exact_match").slice(-3)).toEqual([1, "bad_request", "bad_request"]);
});

test.each([
  ["model: http:app", "Set EVALWEIR_HTTP_URL_APP"],
  ["model: http://127.0.0.1", "no address in it"],
  ["metrics: [{ metric: http, endpoint: scorer }]", "Set EVALWEIR_HTTP_URL_SCORER"],
  ["metrics: [{ metric: http, endpoint: 'http://127.0.0.1' }]", "expected a name"],
])("%s is refused without a setting", async (spec, message) => {
  const { write, cli } = workspace();
  write("evalweir.yaml", spec);
  const { status, stderr } = await cli(["run", write("a.jsonl", jsonl([{ prompt: "a", reference: "b" }]))]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a metric's reply that holds no score on its scale fails the row", async () => {
  await using scorer = await startRowServer(({ reply }) => reply);
  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_SCORER: scorer.url });
  write("evalweir.yaml", "max_calls: 1\nmetrics: [{ metric: http, endpoint: scorer, range: [0, 1] }]");
  const replies = [{ score: 0.5 }, { score: null }, { score: "1" }, { value: 1 }, { score: 2 }, [1]];
  const { result } = await evaluate([write("a.jsonl", jsonl(replies.map((reply) => ({ reply }))))]);
  expect(outcomes(result, "http")).toEqual([
    0.5,
    "the endpoint answered null",
    "not_a_number",
    "not_a_number",
    "out_of_range",
    "bad_reply",
  ]);
});

test("the guide's Python program serves a metric", async () => {
  const program = join(ROOT, "examples/choosing/scorer.py");
  expect(readFileSync(join(ROOT, "docs/choosing.md"), "utf8")).toContain(readFileSync(program, "utf8"));
  const [port] = (await freePorts(1)) as [string];
  const python = spawn("python3", [program, port], { stdio: "ignore" });
  onTestFinished(() => void python.kill());
  await eventually(
    () =>
      new Promise((resolve) => {
        const socket = connect(Number(port), "127.0.0.1", () => resolve(socket.destroy()));
        socket.on("error", () => resolve(false));
      }),
  );

  const { write, evaluate } = workspace({ EVALWEIR_HTTP_URL_SCORER: `http://127.0.0.1:${port}` });
  write("evalweir.yaml", "metrics: [{ metric: http, name: brief, endpoint: scorer, range: [0, 1] }]");
  const rows = Array.from({ length: 40 }, (_, i) => ({ response: "wört ".repeat(i + 1) }));
  const { result, status } = await evaluate([write("a.jsonl", jsonl(rows))]);
  expect([status, result.summary_metrics["brief/mean"]]).toEqual([0, 0.25]);
  expect(result.metrics_table[39]["brief/words"]).toBe(40);
});
