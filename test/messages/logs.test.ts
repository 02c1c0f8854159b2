/** Logs as applications write them, from the file to the scores and to what a model is sent. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { EvalTaskOptions } from "../../shared/library/index.ts";
import { Row } from "../../shared/dataset/rows/row.ts";
import { planInference } from "../../shared/scoring/inference.ts";
import type { FakeAnswer } from "../fakes/model-server.ts";
import { codes, column, library } from "../library/support.ts";
import { type Answer, fenced, scripted } from "../metrics/judge/harness.ts";
import { monitored } from "../monitors/harness.ts";
import { jsonl } from "../support/workspace.ts";
import { scorer } from "./outcomes.ts";

const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);
const judge = { samples: 1 };
const CALLS_AS_TRAJECTORIES = { predicted_trajectory: "response", reference_trajectory: "reference" };

const ask = { role: "user", content: "How high?" };
const calling = (name: string) => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id: "c1", type: "function", function: { name, arguments: '{"pool":"upper"}' } }],
});
const returned = { role: "tool", tool_call_id: "c1", content: "2.41 m" };
const answer = { role: "assistant", content: "2.41 metres." };
const LEVEL = [{ tool_name: "level", tool_input: { pool: "upper" } }];
const STEPS = 'assistant calls level: {"pool":"upper"}\nlevel returns: 2.41 m';
const IMAGE = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };

/** Each row's score on one metric, or the code that it fails with. */
async function outcomes(dataset: EvalTaskOptions["dataset"], metric: string, more = {}) {
  const result = await (await library()).evaluate({ dataset, metrics: [metric], judge, ...more });
  return codes(result, metric).map((code, place) => code ?? column(result, `${metric}/score`)[place]);
}

/** The first prompt that a judge is sent. */
async function shown(dataset: EvalTaskOptions["dataset"], metric: any, more = {}) {
  const { evaluate, calls } = await library();
  await evaluate({ dataset, metrics: [metric], judge, ...more });
  return calls.find(({ responseSchema }) => responseSchema)!.prompt;
}

describe("computed metrics", () => {
  test("the answer is found in every shape, without its thinking", async () => {
    expect(await outcomes(fixture("chat-shapes.jsonl"), "exact_match")).toEqual(Array(9).fill(1));
  });

  test.each(["tool_call_valid", "tool_name_match", "tool_parameter_kv_match", "trajectory_exact_match"])(
    "%s finds the right call in every shape",
    async (metric) => {
      const more = { metricColumnMapping: CALLS_AS_TRAJECTORIES };
      expect(await outcomes(fixture("tool-shapes.jsonl"), metric, more)).toEqual(Array(22).fill(1));
    },
  );

  test("a wrong call matches nothing", async () => {
    expect(await outcomes(fixture("tool-false-match.jsonl"), "trajectory_exact_match")).toEqual([0, 0]);
  });

  test.each([
    ["tool_parameter_key_match", [1, 1, 1, 0]],
    ["tool_parameter_kv_match", [1, 0, 1, 0]],
    ["trajectory_exact_match", [1, 0, 0, 0]],
  ])("%s takes the nulls of Parquet for absent arguments", async (metric, scores) => {
    const more = { metricColumnMapping: CALLS_AS_TRAJECTORIES };
    for (const file of ["null-filled.jsonl", "null-filled.parquet"])
      expect(await outcomes(fixture(file), metric, more), file).toEqual(scores);
  });

  test("a trajectory comes from the log, unless the row has one or the log has no reply", async () => {
    const rows = [
      { messages: [ask, calling("level"), returned, answer] },
      { messages: [ask, calling("drain"), returned, answer] },
      { messages: [ask, answer] },
      { messages: [ask, calling("level"), returned, answer], predicted_trajectory: [] },
      { messages: [ask] },
    ].map((row) => ({ ...row, reference_trajectory: LEVEL }));
    expect(await outcomes(rows, "trajectory_exact_match")).toEqual([1, 0, 0, 0, "missing_column"]);
  });

  test("a request that continues a conversation on the server has an answer, but no trajectory", async () => {
    const rows = [
      { model: "m", input: "And now?" },
      { model: "m", input: "And now?", previous_response_id: "r" },
      { messages: [ask], thread: { type: "continue", previous_message_id: "m" } },
      { messages: [returned] },
    ].map((request) => ({ request, response: answer, reference: answer.content, reference_trajectory: [] }));
    expect(await outcomes(rows, "exact_match")).toEqual([1, 1, 1, 1]);
    expect(await outcomes(rows, "trajectory_exact_match")).toEqual([1, ...Array(3).fill("missing_column")]);
  });

  test("a reply without an answer fails, and is not scored as empty", async () => {
    const responses = [
      "Lyon",
      "<think>Lyon",
      { role: "assistant", content: null },
      { role: "assistant", content: [{ type: "thinking", thinking: "Lyon" }] },
      { role: "assistant", content: [IMAGE] },
      { role: "assistant", content: "", final_answer: "Lyon" },
      { choices: [{ delta: { content: "Lyon" } }] },
    ];
    const rows = responses.map((response) => ({ response, reference: "Lyon" }));
    expect(await outcomes(rows, "exact_match")).toEqual([
      1,
      ...Array(3).fill("no_answer"),
      "not_text",
      ...Array(2).fill("unknown_shape"),
    ]);
  });
});

describe("judges", () => {
  test("see each turn's role, and the system text", async () => {
    const prompt = await shown(fixture("langchain-history.jsonl"), "multi_turn_chat_quality");
    expect(fenced(prompt, "history")).toBe("user: Which river?\n\nassistant: The Rhone.");
    expect(fenced(prompt, "system_instruction")).toBe("Be brief.");
    const logged = await shown(fixture("system-key.jsonl"), "instruction_following");
    expect(fenced(logged, "system_instruction")).toBe("Answer in French.");
  });

  test.each([
    "groundedness",
    "instruction_following",
    "text_quality",
    "summarization_quality",
    "question_answering_quality",
  ])("%s sees a tool's result", async (metric) => {
    const prompt = await shown(fixture("tool-result-context.jsonl"), metric);
    expect(fenced(prompt, "steps")).toBe("assistant calls level: {}\nlevel returns: 2.41 m");
  });

  test.each(["Be brief.", { type: "text", text: "Be brief." }, { parts: [{ text: "Be brief." }] }])(
    "see the system text %j beside the messages",
    async (system) => {
      const prompt = await shown([{ system, messages: [ask, answer] }], "instruction_following");
      expect(fenced(prompt, "system_instruction")).toBe("Be brief.");
    },
  );

  test("are not asked about a prompt with nothing in it", async () => {
    const rows = [[ask], [], [{ role: "user", content: null }]].map((prompt) => ({ prompt, response: "A" }));
    expect(await outcomes(rows, "groundedness")).toEqual([1, "missing_column", "missing_column"]);
  });

  test("a template has the steps and the whole conversation", async () => {
    const prompt = await shown([{ messages: [ask, calling("level"), returned, answer] }], {
      metric: "pointwise",
      name: "own",
      template: "{steps}\n\n{conversation}",
    });
    expect(fenced(prompt, "steps")).toBe(STEPS);
    expect(fenced(prompt, "conversation")).toBe(`user: How high?\n\n${STEPS}\n\nassistant: 2.41 metres.`);
  });

  const candidate = [calling("level"), returned, answer];
  const baseline = [calling("drain"), { ...returned, content: "done" }, { ...answer, content: "Empty." }];
  const expectOwnSteps = (prompt: string) => {
    expect(prompt).toContain(`>\n${STEPS}\n\nassistant: 2.41 metres.\n<`);
    expect(prompt).toContain("drain returns: done\n\nassistant: Empty.\n<");
    expect(prompt).not.toContain("<steps-");
  };

  test.each([{ prompt: "How high?", response: candidate }, { messages: [ask, ...candidate] }])(
    "of a pair see each answer after its own steps (%#)",
    async (row) => {
      expectOwnSteps(await shown([{ ...row, baseline_model_response: baseline }], "pairwise_groundedness"));
    },
  );

  test("of a pair see the steps that both answers follow once", async () => {
    const row = { messages: [ask, calling("level"), returned], response: "A", baseline_model_response: "B" };
    expect(fenced(await shown([row], "pairwise_groundedness"), "steps")).toBe(STEPS);
  });

  test("of two runs see each answer after its own steps", async () => {
    const { space, calls } = await library();
    for (const [name, turn] of Object.entries({ baseline, candidate })) {
      const file = space.write(`${name}.jsonl`, jsonl([{ id: 1, messages: [ask, ...turn], reference: "x" }]));
      await space.evaluate([file, "--metrics", "exact_match", "--out", name]);
    }
    await space.cli(["compare", "baseline", "candidate", "--judge", "pairwise_groundedness"]);
    expectOwnSteps(calls.at(-1)!.prompt);
  });

  test("are not asked about media", async () => {
    const rows = [
      { prompt: "What is it?", response: "A weir." },
      { prompt: [{ type: "text", text: "What is it?" }, IMAGE], response: "A weir." },
      { prompt: IMAGE.image_url.url, response: "A weir." },
      { prompt: "Draw it.", response: `![a weir](${IMAGE.image_url.url})` },
      { prompt: "Draw it.", response: { role: "model", parts: [{ inlineData: { data: "AAAA" } }] } },
      { messages: [ask, calling("level"), { ...returned, content: [IMAGE] }, answer] },
    ];
    expect(await outcomes(rows, "groundedness")).toEqual([1, ...Array(5).fill("not_text")]);
    const promptTemplate = "Describe data:image/png;base64,{picture}";
    const pictured = [{ picture: "AAAA", response: "A weir." }];
    expect(await outcomes(pictured, "groundedness", { promptTemplate })).toEqual(["not_text"]);
  });
});

describe("a model that generates", () => {
  const openai = (message: object): FakeAnswer => ({
    body: { choices: [{ message: { role: "assistant", ...message }, finish_reason: "stop" }] },
  });
  const gemini = (...parts: object[]): FakeAnswer => ({
    body: { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] },
  });
  const HARMONY = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Lyon";

  test.each<[string, string, FakeAnswer, number | string]>([
    ["thinking in tags", "openai:m", { text: "<think>Hm.</think>\n\nLyon" }, 1],
    ["harmony", "openai:m", { text: HARMONY }, 1],
    [
      "a list of parts",
      "openai:m",
      openai({
        content: [
          { type: "thinking", thinking: [{ type: "text", text: "Hm." }] },
          { type: "text", text: "Lyon" },
        ],
      }),
      1,
    ],
    ["a thought part", "gemini-3.5-flash-lite", gemini({ text: "Hm.", thought: true }, { text: "Lyon" }), 1],
    ["no content", "openai:m", openai({ content: null, reasoning_content: "Lyon" }), "no_answer"],
    ["unfinished thinking", "openai:m", { text: "<think>Lyon" }, "no_answer"],
    ["only an image", "openai:m", openai({ content: "", images: [IMAGE] }), "not_text"],
    ["only inline data", "gemini-3.5-flash-lite", gemini({ inlineData: { data: "AAAA" } }), "not_text"],
    ["an unknown part", "openai:m", openai({ content: [{ type: "hologram" }] }), "unknown_shape"],
  ])("gives its answer alone, or fails the row: %s", async (_, model, reply, outcome) => {
    const { evaluate } = await library({ reply: () => reply });
    const dataset = [{ prompt: "Where?", reference: "Lyon" }];
    const result = await evaluate({ dataset, model, metrics: ["exact_match"] });
    expect(codes(result, "exact_match")[0] ?? column(result, "exact_match/score")[0]).toBe(outcome);
  });

  test("is sent a prompt of messages as turns", async () => {
    const { evaluate, calls } = await library();
    await evaluate({
      dataset: fixture("prompt-messages.jsonl"),
      metricColumnMapping: { prompt: "input", reference: "ideal" },
      model: "openai:m",
      metrics: ["exact_match"],
    });
    expect(calls[0]!.body.messages).toEqual([
      { role: "system", content: "Be brief." },
      { role: "user", content: "Where?" },
    ]);
  });

  test("is sent earlier calls and results in its own API's form", async () => {
    const { evaluate, calls } = await library();
    const messages = [ask, calling("level"), returned, answer, { role: "user", content: "Sure?" }];
    for (const model of ["openai:m", "gemini-3.5-flash-lite"])
      await evaluate({ dataset: [{ messages, reference: "Yes." }], model, metrics: ["exact_match"] });
    expect(calls[0]!.body.messages).toEqual(messages);
    expect(calls[1]!.body.contents.slice(1, 3)).toEqual([
      { role: "model", parts: [{ functionCall: { name: "level", args: { pool: "upper" } } }] },
      { role: "user", parts: [{ functionResponse: { name: "level", response: { output: "2.41 m" } } }] },
    ]);
  });

  test.each<[Answer, number]>([
    ["No idea.", 0],
    [{ toolCalls: [{ name: "level", arguments: { pool: "upper" } }] }, 1],
  ])("gets no credit for the call that closes the log: %j", async (reply, score) => {
    const row = new Row({ messages: [ask, calling("level")], reference_trajectory: LEVEL });
    await planInference({ model: "m" })!.fill(row, scripted(() => reply).services);
    expect(await scorer("trajectory_exact_match")(row)).toEqual([score]);
  });

  test("as a function, has its steps in the conversation", async () => {
    const model = () => ({ response: "2.41 metres.", trajectory: [calling("level"), returned] });
    const whole = { metric: "pointwise", name: "whole", template: "{conversation}" };
    for (const row of [{ prompt: "How high?" }, { messages: [ask] }]) {
      expect(fenced(await shown([row], whole, { model }), "conversation")).toBe(
        `user: How high?\n\n${STEPS}\n\nassistant: 2.41 metres.`,
      );
    }
  });

  test("as a function, gives the row its context, its token counts and its steps", async () => {
    const { evaluate, calls } = await library();
    const reply = { response: "2.41 metres.", context: ["fresh"], input_tokens: 11, output_tokens: 3 };
    const { metricsTable } = await evaluate({
      dataset: [{ prompt: "How high?", context: "stale" }],
      model: () => ({ ...reply, trajectory: [calling("level"), returned] }),
      metrics: ["groundedness"],
      judge,
    });
    expect(metricsTable).toMatchObject([reply]);
    expect([fenced(calls[0]!.prompt, "context"), fenced(calls[0]!.prompt, "steps")]).toEqual([
      "[1] fresh",
      STEPS,
    ]);
  });
});

describe("a monitor", () => {
  test("scores every shape, and counts an unknown one as failed", async () => {
    const { send, view } = await monitored({ metrics: ["exact_match"] });
    await send(readFileSync(fixture("chat-shapes.jsonl"), "utf8"));
    await send([{ messages: [ask, { ...answer, content: [{ type: "hologram" }] }], reference: "" }]);
    const { events, failures, windows } = await view();
    expect([events, failures]).toMatchObject([{ scored: 9, failed: 1 }, { unknown_shape: 1 }]);
    expect(windows[0]!.summary_metrics["exact_match/mean"]).toBe(1);
  });

  test("takes trajectories from logs", async () => {
    const { send, view } = await monitored({ metrics: ["trajectory_exact_match"] });
    const logs = ["level", "drain"].map((name) => [ask, calling(name), returned, answer]);
    await send(logs.map((messages) => ({ messages, reference_trajectory: LEVEL })));
    expect((await view()).windows[0]!.summary_metrics["trajectory_exact_match/mean"]).toBe(0.5);
  });

  test("shows its judge the steps", async () => {
    const { server, calls } = await library();
    const { send } = await monitored({ metrics: ["groundedness"], judge }, {}, server.env);
    await send([{ messages: [ask, calling("level"), returned, answer] }]);
    expect(fenced(calls.at(-1)!.prompt, "steps")).toBe(STEPS);
  });
});
