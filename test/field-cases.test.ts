/**
 * Faults that evaluation tools are known for, each through the whole pipeline. A killed process is in
 * cli/recovery.test.ts, and a result larger than memory in bench/.
 */
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CustomMetric, type EvalTaskOptions, PointwiseMetric } from "../shared/library/index.ts";
import type { FakeAnswer } from "./fakes/model-server.ts";
import { answers, choice, codes, column, library, rating } from "./library/support.ts";
import { comparable } from "./support/rows.ts";
import { jsonl } from "./support/workspace.ts";

const marked = (count: number) => answers(...Array.from({ length: count }, (_, row) => `marker-${row}`));
const rowOf = (prompt: string) => Number(/marker-(\d+)/.exec(prompt)![1]);

describe.each(["gemini-3.5-flash-lite", "openai:judge"])("with %s as the judge", (model) => {
  const judge = { model, samples: 1 };

  /** One row for each reply, which the judge gives however often it is asked. */
  async function judged(replies: (string | FakeAnswer)[], options: Partial<EvalTaskOptions> = {}) {
    const setup = await library({ reply: ({ prompt }) => replies[rowOf(prompt)]! });
    const task = setup.task({ dataset: marked(replies.length), metrics: ["fluency"], judge, ...options });
    const result = await task.evaluate();
    const callsFor = (row: number) => setup.calls.filter(({ prompt }) => rowOf(prompt) === row).length;
    return { ...setup, task, result, callsFor, scores: column(result, "fluency/score") };
  }

  const pairs = (count: number) => marked(count).map((row) => ({ ...row, baseline_model_response: "Old." }));

  test("template syntax in a row reaches the judge as it was written", async () => {
    const row = {
      prompt: "Is {response} like {{ name }}?",
      response: "marker-0 {% for %} $1 $` ${y} {prompt} }{",
    };
    const { calls } = await judged([rating(3)], { dataset: [row] });
    for (const text of Object.values(row)) expect(calls[0]!.prompt.split(text)).toHaveLength(2);
  });

  test("a verdict in a code fence, behind a greeting, is read", async () => {
    const { scores } = await judged([`Happy to help.\n\`\`\`json\n${rating(2)}\n\`\`\``]);
    expect(scores).toEqual([2]);
  });

  test("a reply that was cut off is neither repaired nor cached", async () => {
    const replies: (string | FakeAnswer)[] = [
      { text: '{"score":5,"explanation":"It starts', truncated: true },
    ];
    const { result, scores, task } = await judged(replies);
    expect([scores, codes(result, "fluency")]).toEqual([[null], ["truncated"]]);
    replies[0] = rating(2);
    expect(column(await task.evaluate(), "fluency/score")).toEqual([2]);
  });

  test("a score off the scale is not clamped", async () => {
    const { result, scores } = await judged([6, 0, -3, 2.5].map((score) => rating(score)));
    expect(scores).toEqual([null, null, null, null]);
    expect(result.statistics.fluency!.failures).toEqual({ out_of_range: 4 });
  });

  test("a blocked row fails alone, and is not asked again", async () => {
    const { result, scores, callsFor } = await judged([rating(4), { blocked: true }, rating(2)]);
    expect([scores, codes(result, "fluency")[1], callsFor(1)]).toEqual([[4, null, 2], "blocked", 1]);
  });

  test("a number or a label in the explanation decides nothing", async () => {
    expect((await judged([rating(2, "Score: 5 would need 4 fixes.")])).scores).toEqual([2]);
    const metrics = [{ metric: "pairwise_fluency", flip: false }];
    const { result } = await judged([choice("B", "A wins on length only. A")], {
      dataset: pairs(1),
      metrics,
    });
    expect(column(result, "pairwise_fluency/pairwise_choice")).toEqual(["CANDIDATE"]);
  });

  test("prose in place of JSON fails, and the result shows how it began", async () => {
    const { result, calls } = await judged(["{ well, on the whole I would say 4 }"]);
    expect(column(result, "fluency/reason")[0]).toMatch(/^unreadable_reply: .*well, on the whole/);
    expect(calls[0]!.prompt).toMatch(/\{"explanation": .*"score": /);
  });

  test("an empty reply is neither a low score nor a tie", async () => {
    const { result } = await judged([rating(4), rating(2), ""]);
    expect(result.summaryMetrics["fluency/mean"]).toBe(3);
    expect(result.statistics.fluency).toMatchObject({ scored: 2, failed: 1 });
    const compared = await judged([""], { dataset: pairs(1), metrics: ["pairwise_fluency"] });
    expect(compared.result.statistics.pairwise_fluency).toMatchObject({ scored: 0, failed: 1 });
    expect(compared.result.summaryMetrics["pairwise_fluency/tie_rate"]).toBeNull();
  });

  test("only what a change affects is judged again", async () => {
    const { evaluate, calls } = await library({ reply: () => rating(1 + (calls.length % 2)) });
    const rows = marked(3).map((row) => ({ ...row, history: [{ role: "user", content: "Hello." }] }));
    async function judgeWith({ dataset = rows, top = "Warm.", judgeModel = model }) {
      const tone = {
        criteria: { tone: "Kind." },
        rating_rubric: { 1: "Cold.", 2: top },
        input_variables: ["history"],
      };
      const before = calls.length;
      const result = await evaluate({
        dataset,
        metrics: [{ metric: "pointwise", ...tone }],
        judge: { model: judgeModel, samples: 1 },
      });
      const asked = calls.slice(before).map(({ prompt }) => rowOf(prompt));
      return { asked: asked.sort((a, b) => a - b), scores: column(result, "pointwise/score") };
    }
    const { scores } = await judgeWith({});
    // One call shows that the same model still answers.
    expect(await judgeWith({})).toEqual({ asked: [0], scores });
    expect((await judgeWith({ top: "Cordial." })).asked).toEqual([0, 1, 2]);
    expect((await judgeWith({ judgeModel: `${model}-next` })).asked).toEqual([0, 1, 2]);
    const dataset = rows.with(1, { ...rows[1]!, history: [{ role: "user", content: "Hi." }] });
    expect((await judgeWith({ dataset })).asked).toEqual([1]);
  });

  test("replies that come out of order land on their own rows", async () => {
    const replies = marked(50).map(({ response }, row) => ({
      text: rating(3, response),
      latencyMs: 6 * (50 - row),
    }));
    const { result } = await judged(replies, {
      env: { EVALWEIR_BATCH_ROWS: "7" },
      evaluationServiceQps: 1000,
    });
    const markers = marked(50).map(({ response }) => response);
    expect(column(result, "response")).toEqual(markers);
    expect(column(result, "fluency/explanation")).toEqual(markers);
  });
});

describe("with a judge in trouble", () => {
  const options = { metrics: ["fluency"], judge: { samples: 1 } };
  const FLAGS = ["--metrics", "fluency", "--set", "judge.samples=1"];

  // These two mostly wait, for backoff and for a timeout.
  test.concurrent("a mean never stands without its failures", async ({ onTestFinished }) => {
    const { space } = await library(
      { reply: ({ prompt }) => (rowOf(prompt) < 2 ? rating(5) : { status: 503 }) },
      onTestFinished,
    );
    const file = space.write("a.jsonl", jsonl(marked(4)));
    const { status, stdout } = await space.cli(["run", file, ...FLAGS, "--out", "out"]);
    expect(status).toBe(3);
    expect(stdout).toMatch(/scored.*failed.*\n.*fluency +5\b.* 2 .* 2\b/);
    expect(JSON.parse(space.read("out/summary.json"))).toMatchObject({
      summary_metrics: { "fluency/mean": 5 },
      statistics: { fluency: { scored: 2, failed: 2, bounds: [3, 5], failures: { server_error: 2 } } },
      run: { status: "partial" },
    });
  });

  test.concurrent("a reply that stops after its headers times out, and the process ends", async ({
    onTestFinished,
  }) => {
    const { space } = await library(
      { reply: ({ prompt }) => (rowOf(prompt) === 42 ? { hang: true } : rating(4)) },
      onTestFinished,
    );
    const { result, status } = await space.evaluate([space.write("a.jsonl", jsonl(marked(100))), ...FLAGS], {
      env: { EVALWEIR_CALL_TIMEOUT_SECONDS: "2" },
    });
    expect(status).toBe(3);
    expect(result.statistics.fluency).toMatchObject({ scored: 99, failures: { timed_out: 1 } });
    expect(result.metrics_table[42]["fluency/score"]).toBeNull();
  });

  test("a set rate stays within the quota, and without one the run waits for it", async () => {
    async function refusals(now: () => number, evaluationServiceQps?: number) {
      const { evaluate, calls } = await library({ quota: { calls: 20, windowMs: 1000 }, now });
      const result = await evaluate({ dataset: marked(30), ...options, evaluationServiceQps });
      expect(result.statistics.fluency!.scored).toBe(30);
      return calls.filter(({ status }) => status === 429).length;
    }
    // The server's second begins once the quota is spent, so that a slow machine meets the 429 too.
    let spentAt: number | undefined;
    let arrived = 0;
    expect(
      await refusals(() => (++arrived > 20 ? Date.now() - (spentAt ??= Date.now()) : 0)),
    ).toBeGreaterThan(0);

    // The SDK has loaded by now, so no call is held up after its turn and arrives with the next ones.
    const started = Date.now();
    expect(await refusals(Date.now, 10)).toBe(0);
    expect(Date.now() - started).toBeGreaterThan(2800);
  });

  test("a quota that never returns ends the run with that cause", async () => {
    const { evaluate } = await library({ reply: () => ({ status: 429, retryAfterSeconds: 1 }) });
    await expect(evaluate({ dataset: marked(3), ...options, retryTimeout: 1.5 })).rejects.toMatchObject({
      code: "quota_exhausted",
    });
  });

  test("a free-form prompt's reply is checked against its scale too", async () => {
    const { evaluate } = await library({ reply: () => rating(11) });
    const metrics = [
      new PointwiseMetric({ metric: "own", metricPromptTemplate: "Rate {response}", scale: [0, 10] }),
    ];
    expect(codes(await evaluate({ dataset: marked(1), metrics }), "own")).toEqual(["out_of_range"]);
  });
});

describe("without a judge", () => {
  async function computed(pairs: [response: unknown, reference: unknown][], ...metrics: string[]) {
    const { evaluate } = await library();
    const result = await evaluate({
      dataset: pairs.map(([response, reference]) => ({ response, reference })),
      metrics,
    });
    return { result, scores: metrics.map((metric) => column(result, `${metric}/score`)) };
  }

  async function ofFile(name: string, content: string) {
    const { evaluate, space } = await library();
    return evaluate({ dataset: space.path(space.write(name, content)), metrics: ["exact_match"] });
  }

  test("NaN is never a score or a mean", async () => {
    const { evaluate } = await library();
    const result = await evaluate({
      dataset: { response: ["a", "", "b"], reference: ["a", "", "c"] },
      metrics: [
        new CustomMetric({
          name: "ratio",
          metricFunction: ({ response }) => response.length / response.length,
        }),
        new CustomMetric({ name: "broken", metricFunction: (row) => row.absent.length }),
        "rouge_1",
      ],
    });
    expect(codes(result, "ratio")).toEqual([undefined, "not_a_number", undefined]);
    expect(result.summaryMetrics).toMatchObject({
      "ratio/mean": 1,
      "broken/mean": null,
      "rouge_1/mean": expect.closeTo(1 / 3, 9),
    });
    const written = JSON.parse(readFileSync(`${result.run.output}/result.json`, "utf8"));
    expect(written.summary_metrics).toEqual(result.summaryMetrics);
  });

  test("ROUGE reads every script, and does not split a word at an accent", async () => {
    const same = ["船在桥下等候", "नाव पुल के नीचे है", "лодка ждёт"].map((text): [string, string] => [
      text,
      text,
    ]);
    const { scores } = await computed([...same, ["niño", "ni o"]], "rouge_1");
    expect(scores).toEqual([[1, 1, 1, 0]]);
  });

  test("only ROUGE-Lsum forgives swapped lines, and the signatures tell the two apart", async () => {
    const { scores, result } = await computed(
      [["boats wait\nrain falls", "rain falls\nboats wait"]],
      "rouge_l",
      "rouge_l_sum",
    );
    expect(scores).toEqual([[0.5], [1]]);
    expect(result.statistics.rouge_l!.signature).toMatch(/^metric:rouge_l\|.*use_stemmer:false/);
    expect(result.statistics.rouge_l_sum!.signature).toMatch(/^metric:rouge_l_sum\|.*split_summaries:false/);
  });

  test("an empty response or a blank reference scores 0, and stays in the mean", async () => {
    const empty = ["", " \t ", "\f"].map((response): [string, string] => [response, "moor the boat"]);
    const { scores, result } = await computed([...empty, ["moor", " "]], "bleu", "rouge_l", "exact_match");
    for (const ofMetric of scores) expect(ofMetric).toEqual([0, 0, 0, 0]);
    for (const statistics of Object.values(result.statistics))
      expect(statistics).toMatchObject({ scored: 4, not_applicable: 0, failed: 0 });
  });

  test("each row has its own references, and all rows count in corpus BLEU", async () => {
    const { scores, result } = await computed(
      [
        ["the boat is late", ["a ship comes early", "the boat is late"]],
        ["a ship comes early", "no tide turns here"],
        ["we pay the toll", ["x", "we pay the toll", "y z"]],
      ],
      "exact_match",
      "rouge_l",
      "bleu",
    );
    for (const ofMetric of scores) expect(ofMetric).toEqual([1, 0, 1]);
    // Two rows of three match at every order.
    expect(result.statistics.bleu!.corpus).toBeCloseTo(2 / 3, 9);
  });

  test("ids that a double cannot tell apart stay apart", async () => {
    const ids = [18014398509481985n, 18014398509481984n];
    const result = await ofFile(
      "a.jsonl",
      ids.map((id) => `{"id":${id},"response":"a","reference":"a"}\n`).join(""),
    );
    expect(column(result, "id")).toEqual(ids);
  });

  test("Python's NaN is a missing value, not the text nan", async () => {
    const good = '{"response":"a","reference":"a"}';
    const result = await ofFile("a.jsonl", [good, '{"response":"NaN","reference":NaN}', good].join("\n"));
    expect(column(result, "exact_match/score")).toEqual([1, null, 1]);
    expect(codes(result, "exact_match")[1]).toBe("missing_column");
  });

  test("a byte-order mark changes nothing, in the library, the command line or a dropped file", async () => {
    const { evaluate, space } = await library();
    const files = {
      "a.csv": "response,reference\nslack,slack\nflood,ebb\n",
      "b.jsonl": jsonl([{ response: "slack", reference: "slack" }]),
    };
    for (const [name, text] of Object.entries(files)) space.write(`.evalweir/inbox/${name}`, `\uFEFF${text}`);
    await space.serve();

    for (const [name, text] of Object.entries(files)) {
      const withMark = space.path(`.evalweir/inbox/${name}`);
      const runs = await Promise.all([
        evaluate({ dataset: space.path(space.write(name, text)) }),
        evaluate({ dataset: withMark }),
        space.evaluate([withMark]).then(({ summary }) => summary),
        space.awaitJson(`.evalweir/results/${name}/latest.json`),
      ]);
      const [clean, ...others] = runs.map(({ run }) =>
        comparable(JSON.parse(readFileSync(`${run.output}/result.json`, "utf8"))),
      );
      expect(clean.metrics_table[0]).toMatchObject({ response: "slack", "exact_match/score": 1 });
      expect(others).toEqual([clean, clean, clean]);
    }
  });

  test("CRLF, a break in a cell and a blank line neither add a row nor lose one", async () => {
    const csv = await ofFile("a.csv", 'response,reference\r\nup,up\r\n"down,\nstream","down,\nstream"\r\n');
    expect(column(csv, "response")).toEqual(["up", "down,\nstream"]);
    const row = '{"response":"up","reference":"up"}';
    for (const result of [csv, await ofFile("a.jsonl", `${row}\r\n\r\n${row}`)])
      expect(column(result, "exact_match/score")).toEqual([1, 1]);
  });

  test("tool arguments compare as JSON values", async () => {
    const call = (value: string) =>
      `{"content":"","tool_calls":[{"name":"book","arguments":{"berth":${value}}}]}`;
    const pairs = [
      ['{"pier":{"no":8,"dry":false}}', '{"pier":{"dry":false,"no":8}}'],
      ["8", "8.0"],
      ["8", '"8"'],
      ["[8,9]", "[9,8]"],
    ];
    const { scores } = await computed(
      pairs.map(([a, b]) => [call(a!), call(b!)]),
      "tool_parameter_kv_match",
    );
    expect(scores).toEqual([[1, 1, 0, 0]]);
  });
});
