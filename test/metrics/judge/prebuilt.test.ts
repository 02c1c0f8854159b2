import { expect, test } from "vitest";
import { cells, choose, createMetric, fenced, judgeRow, rate } from "./harness.ts";

const FIVE = [1, 2, 3, 4, 5];
const SINGLE = ["prompt", "response"];
const MULTI = ["history", ...SINGLE];
const row = { ...cells, history: [{ role: "user", content: "Hello" }], context: "High tide is at noon." };

test.each([
  ["coherence", SINGLE, FIVE],
  ["fluency", SINGLE, FIVE],
  ["safety", SINGLE, [0, 1]],
  ["groundedness", SINGLE, [0, 1]],
  ["instruction_following", SINGLE, FIVE],
  ["verbosity", SINGLE, [-2, -1, 0, 1, 2]],
  ["text_quality", SINGLE, FIVE],
  ["summarization_quality", SINGLE, FIVE],
  ["question_answering_quality", SINGLE, FIVE],
  ["multi_turn_chat_quality", MULTI, FIVE],
  ["multi_turn_safety", MULTI, [0, 1]],
])(
  "%s and its pairwise form have Vertex's inputs and scale, and can be pasted into a spec",
  async (name, inputs, scores) => {
    const metric = createMetric(name);
    const better = name === "verbosity" ? { near: 0 } : "higher";
    expect(metric).toMatchObject({ inputs, range: [scores[0], scores.at(-1)], better });
    expect(createMetric("pointwise", { template: metric.template, scores }).signature).toEqual(
      metric.signature,
    );
    expect(await judgeRow(metric, () => rate(1), row)).toMatchObject({ score: 1 });

    const pairwise = createMetric(`pairwise_${name}`);
    expect(pairwise.inputs.toSorted()).toEqual(["baseline_model_response", ...inputs]);
    expect(createMetric("pairwise", { template: pairwise.template }).signature).toEqual(pairwise.signature);
    expect(await judgeRow(pairwise, () => choose("TIE"), row)).toMatchObject({ score: 0.5 });
  },
);

test.each(["groundedness", "pairwise_groundedness"])(
  "%s is shown the context where a row has one",
  async (name) => {
    const promptFor = async (cells: object) =>
      (await judgeRow(createMetric(name), () => '{"explanation":"","score":1,"choice":"A"}', cells)).calls[0]!
        .prompt;
    expect(fenced(await promptFor(row), "context")).toBe(row.context);
    expect(await promptFor({ ...cells, context: " " })).not.toMatch(/# Context|# History/);
  },
);

test("a chat log is judged by its last turn, with the earlier ones shown", async () => {
  const messages = ["Hello", "Hi", "And now?", "Now this."].map((content, place) => ({
    role: place % 2 ? "assistant" : "user",
    content,
  }));
  const metric = createMetric("multi_turn_chat_quality");
  const { prompt } = (await judgeRow(metric, () => rate(3), { messages })).calls[0]!;
  expect(["history", "prompt", "response"].map((tag) => fenced(prompt, tag))).toEqual([
    "user: Hello\n\nassistant: Hi",
    "And now?",
    "Now this.",
  ]);
  expect(await judgeRow(metric, () => rate(3), { messages: messages.slice(2) })).toMatchObject({ score: 3 });
});
