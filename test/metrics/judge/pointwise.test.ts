import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { RowFailure } from "../../../shared/util/errors.ts";
import { cells, createMetric, fenced, judgeRow, rate } from "./harness.ts";

const fluency = createMetric("fluency");
const promptFor = async (metric = fluency, row: object = cells) =>
  (await judgeRow(metric, () => rate(1), row)).calls[0]!.prompt;

describe("the prompt", () => {
  test("holds template syntax in a row as it was written", async () => {
    const row = { prompt: "Explain {response} and {{ depth }}", response: "{% if %} costs $& or ${x} {" };
    const prompt = await promptFor(fluency, row);
    expect([fenced(prompt, "prompt"), fenced(prompt, "response")]).toEqual([row.prompt, row.response]);
  });

  test("holds any text unchanged", async () => {
    const pieces = fc.constantFrom(
      "{prompt}",
      "{x?}",
      "\n\n",
      "\r\n",
      "$'",
      "</response>",
      "```",
      " ",
      "水",
      '"',
    );
    const text = fc.array(pieces).map((parts) => parts.join(""));
    await fc.assert(
      fc.asyncProperty(text, text, async (question, response) => {
        const prompt = await promptFor(fluency, { prompt: question, response });
        expect([fenced(prompt, "prompt"), fenced(prompt, "response")]).toEqual([question, response]);
      }),
      { seed: 1 },
    );
  });

  test("keeps a response fenced that holds an earlier prompt, tags and all", async () => {
    const response = await promptFor();
    expect(fenced(await promptFor(fluency, { ...cells, response }), "response")).toBe(response);
  });

  test("lays out history and context, and leaves other braces alone", async () => {
    const metric = createMetric("pointwise", { template: '{"a": 1} {a b} {history} {context} {response}' });
    const history = [
      { role: "user", content: 'Say "hi"\nnow' },
      { role: "assistant", content: "hi" },
    ];
    const response = { content: "", tool_calls: [{ name: "open", arguments: {} }] };
    const prompt = await promptFor(metric, { history, context: ["One.", "Two."], response });
    expect(prompt).toMatch(/^\{"a": 1\} \{a b\} </);
    expect(fenced(prompt, "history")).toBe('user: Say "hi"\nnow\n\nassistant: hi');
    expect(fenced(prompt, "context")).toBe("[1] One.\n\n[2] Two.");
    expect(JSON.parse(fenced(prompt, "response")!)).toEqual(response);
  });

  test("is built from every field of a template in parts", async () => {
    const metric = createMetric("pointwise", {
      instruction: "Judge the tone.",
      metric_definition: "Tone is how it sounds.",
      criteria: { warmth: "Wants to help." },
      rating_rubric: { "1": "Warm.", "0": "Neutral.", "-1": "Cold." },
      evaluation_steps: { first: "Listen." },
      few_shot_examples: ["'Go away' is -1."],
      input_variables: ["prompt", "response"],
    });
    expect(metric.template).toBe(
      "# Task\nJudge the tone.\n\n# Definition\nTone is how it sounds.\n\n# Criteria\nwarmth: Wants to help.\n\n" +
        "# Rating rubric\n1: Warm.\n0: Neutral.\n-1: Cold.\n\n# Steps\nfirst: Listen.\n\n" +
        "# Examples\n'Go away' is -1.\n\n# Prompt\n{prompt}\n\n" +
        "# Tool calls and results before the response\n{steps?}\n\n# Response\n{response}",
    );
    expect(metric).toMatchObject({ inputs: ["prompt", "response"], range: [-1, 1] });
  });

  test("goes with the metric's settings over the spec's, and asks for the explanation first", async () => {
    const options = {
      model: "openai:own",
      system_instruction: "Be strict.",
      generation: { temperature: 0.5 },
    };
    const metric = createMetric("fluency", options, { language: "German", rpm: 60 });
    const [call] = (await judgeRow(metric, () => rate(4))).calls;
    expect(call!.request).toMatchObject({
      model: "openai:own",
      system: "Be strict.",
      generation: options.generation,
    });
    expect(call!.options.rpm).toBe(60);
    expect(call!.prompt).toMatch(/\{"explanation": .*"score": .*\}\n.*one of 1, 2, 3, 4, 5.*German\.$/);
    expect(JSON.stringify(call!.request.responseSchema!.properties)).toBe(
      '{"explanation":{"type":"string"},"score":{"type":"integer","enum":[1,2,3,4,5]}}',
    );
  });

  test("is not sent for a row that lacks a variable", async () => {
    await expect(judgeRow(fluency, () => new Error("asked"), { prompt: "?" })).rejects.toMatchObject({
      code: "missing_column",
    });
  });
});

describe("the reply", () => {
  test.each([
    ['Hello!\n```json\n{"explanation":"Clear.","score":4}\n```\nAnything else?', 4],
    ['{"explanation":"Gets 5 of 6 steps wrong.","score":1}', 1],
    ['{"score":"3","explanation":"It has ```json {\\"score\\":5}``` in it."}', 3],
    ['<think>Maybe {"explanation":"","score":5}</think>\r\n{"explanation":"No.","score":2}\r\n', 2],
  ])("%j scores %d", async (reply, score) => {
    expect(await judgeRow(fluency, () => reply)).toMatchObject({ score });
  });

  test.each([9, 0, -1, 3.5])("a score of %d is out of range", async (score) => {
    await expect(judgeRow(fluency, () => rate(score))).rejects.toMatchObject({ code: "out_of_range" });
  });

  test.each([
    "{- first I read the answer, which seems sound}",
    "",
    "4",
    '{"score":4,"explanation":"The first half is',
    `<think>Say ${rate(5)}`,
    `The response says ${rate(5)}, which I ignore. It gets 1.`,
    `${rate(5)}\n${rate(1)}`,
    ...[null, true, "", "4/5", [4]].map((score) => rate(score)),
  ])("%j is unreadable, and shown", async (reply) => {
    await expect(judgeRow(fluency, () => reply)).rejects.toMatchObject({
      code: "unreadable_reply",
      message: expect.stringContaining(JSON.stringify(reply)),
    });
  });

  test("may be any number of a scale, and any at all without one", async () => {
    const scaled = createMetric("pointwise", { template: "{response}", scale: [1, 5] });
    expect(await judgeRow(scaled, () => rate(3.5))).toMatchObject({ score: 3.5 });
    await expect(judgeRow(scaled, () => rate(5.1))).rejects.toMatchObject({ code: "out_of_range" });
    const free = createMetric("pointwise", { template: "{response}" });
    expect(await judgeRow(free, () => rate(-70.25))).toMatchObject({ score: -70.25 });
  });

  test("comes back as it is with raw_output, or fails the row", async () => {
    const metric = createMetric("pointwise", { template: "{response}", raw_output: true, samples: 2 });
    const { calls, ...verdict } = await judgeRow(metric, ({ sample }) => `text ${sample}`);
    expect(verdict).toMatchObject({
      status: "not_applicable",
      details: { raw_output: ["text 0", "text 1"] },
    });
    expect(calls[0]!.request.responseSchema).toBeUndefined();
    expect(calls[0]!.prompt).not.toContain("JSON");
    const blocked = new RowFailure("blocked", "");
    await expect(judgeRow(metric, ({ sample }) => (sample ? blocked : "text"))).rejects.toBe(blocked);
  });
});

test("the signature changes with all that can change a score, and not with the rate", () => {
  const signatureOf = (options: object) =>
    JSON.stringify(createMetric("pointwise", { template: "{response}", ...options }).signature);
  const changes = [
    {},
    { model: "other" },
    { samples: 5 },
    { scale: [1, 5] },
    { scores: [1, 5] },
    { template: "Rate {response}" },
    { language: "French" },
    { system_instruction: "Be kind." },
    { generation: { temperature: 0 } },
  ];
  expect(new Set(changes.map(signatureOf)).size).toBe(changes.length);
  expect(signatureOf({ rpm: 5 })).toBe(signatureOf({}));
});

test("calls are planned with the prompt that will be sent, and before there is a response", async () => {
  expect(fluency.plannedCalls!(new Row(cells))).toMatchObject([{ prompt: await promptFor(), times: 2.3 }]);
  const [early] = fluency.plannedCalls!(new Row({ prompt: cells.prompt }));
  expect(fenced(early!.prompt, "prompt")).toBe(cells.prompt);
});

test.each([
  [{}, "give `criteria`"],
  [{ template: "Rate it." }, "shows nothing of the row"],
  [{ template: "{response}", rating_rubric: { 1: "a", 2: "b" } }, "write `rating_rubric` into it"],
  [{ template: "{response}", scale: [5, 1] }, "[lowest, highest]"],
  [{ template: "{response}", scale: [1, 5], scores: [1, 5] }, "keep one"],
  [{ criteria: { a: "b" }, rating_rubric: { good: "a", 1: "b" } }, '"good" is not a number'],
  [{ criteria: { a: "b" }, rating_rubric: { 1: "a" } }, "at least two"],
  [{ criteria: { a: "b" }, rating_rubric: { 0: "a", 5: "b" }, scale: [1, 5] }, "outside `scale`"],
])("%j is refused", (options, message) => {
  expect(() => createMetric("pointwise", options)).toThrow(
    expect.objectContaining({ code: "bad_spec", message: expect.stringContaining(message) }),
  );
});
