import { expect, test } from "vitest";
import { z } from "zod";
import { Row } from "../../shared/dataset/rows/row.ts";
import { planInference } from "../../shared/scoring/inference.ts";
import { inferenceShape } from "../../shared/spec/inference.ts";
import { Refusal, RowFailure } from "../../shared/util/errors.ts";
import { type Answer, type Call, scripted } from "../metrics/judge/harness.ts";

const plan = (spec: object) => planInference(z.object(inferenceShape).parse(spec));

async function fill(spec: object, cells: object, answer = ({ prompt }: Call): Answer => `re: ${prompt}`) {
  const row = new Row({ ...cells }, 7);
  const { calls, services } = scripted(answer);
  await plan(spec)!.fill(row, services);
  return { row, calls, added: Object.fromEntries(row.added ?? []) };
}

test("a spec with no model and no template needs no inference", () => {
  expect(plan({})).toBeUndefined();
});

test.each(["tools", "baseline_tools"])("%s with no model is refused", (key) => {
  expect(() => plan({ [key]: [] })).toThrow(`\`${key}\` is for generating`);
});

test("a template alone fills the prompt in one pass, and keeps the original", async () => {
  const spec = { prompt_template: "{prompt} in {language}" };
  const { added, calls } = await fill(spec, { prompt: "Say {language} $&", language: "Dutch" });
  expect(added).toEqual({ original_prompt: "Say {language} $&", prompt: "Say {language} $& in Dutch" });
  expect(calls).toEqual([]);
  expect(plan(spec)).toMatchObject({ inputs: ["prompt", "language"], models: [] });
});

test("a model fills the response, latency and tokens, cached for its own row", async () => {
  const spec = { model: "m", system_instruction: "Be brief.", generation: { temperature: 0 }, rpm: 30 };
  const { added, calls } = await fill(spec, { prompt: "Hi", reference: "Hello" });
  expect(added).toEqual({ response: "re: Hi", latency_in_seconds: 0.25, input_tokens: 7, output_tokens: 3 });
  expect(Object.keys(added)).toEqual(plan(spec)!.generates);
  expect(calls[0]!.request).toEqual({
    model: "m",
    system: "Be brief.",
    messages: [{ role: "user", text: "Hi" }],
    generation: { temperature: 0 },
  });
  expect(calls[0]!.options).toMatchObject({ cache: { row: 7, column: "response" }, rpm: 30 });
});

test("the baseline differs only in what the spec names, and its template reads the original prompt", async () => {
  const spec = {
    model: "m",
    system_instruction: "S",
    prompt_template: "new {prompt}",
    baseline_prompt_template: "old {prompt}",
  };
  const { added, calls } = await fill(spec, { prompt: "Hi" });
  expect(added).toMatchObject({
    response: "re: new Hi",
    baseline_model_response: "re: old Hi",
    baseline_output_tokens: 3,
  });
  expect(calls[1]).toMatchObject({
    request: { model: "m", system: "S" },
    options: { cache: { column: "baseline_model_response" } },
  });
});

test("a baseline model alone leaves the row's response as it is", async () => {
  const { row } = await fill({ baseline_model: "old" }, { prompt: "Hi", response: "Mine" });
  expect([row.get("response"), row.get("baseline_model_response")]).toEqual(["Mine", "re: Hi"]);
});

const history = [
  { role: "user", content: "Hello" },
  { role: "model", content: "Hi" },
];

test.each([
  { messages: [{ role: "system", content: "S" }, ...history, { role: "user", content: "Next" }] },
  { system_instruction: "S", history, prompt: "Next" },
  { system_instruction: "S", history: JSON.stringify(history), prompt: "Next" },
])("history is sent as turns (%#)", async (cells) => {
  expect((await fill({ model: "m" }, cells)).calls[0]!.request).toMatchObject({
    system: "S",
    messages: [
      { role: "user", text: "Hello" },
      { role: "assistant", text: "Hi" },
      { role: "user", text: "Next" },
    ],
  });
});

test("history that the template shows is not sent again", async () => {
  const { calls } = await fill(
    { model: "m", prompt_template: "{history}\n{prompt}" },
    { history, prompt: "Next" },
  );
  expect(calls[0]!.request.messages).toEqual([{ role: "user", text: "user: Hello\n\nassistant: Hi\nNext" }]);
});

test("tool calls become the response", async () => {
  const toolCalls = [{ name: "open", arguments: { gate: 3 } }];
  const { added, calls } = await fill({ model: "m", tools: [{ name: "open" }] }, { prompt: "Open" }, () => ({
    toolCalls,
  }));
  expect(calls[0]!.request.tools).toEqual([{ name: "open" }]);
  expect(added.response).toEqual({ content: "", tool_calls: toolCalls });
});

test("an agent gets the row, needs no prompt, and gives its trajectory", async () => {
  const trajectory = [{ tool_name: "open", tool_input: {} }];
  const { added, calls } = await fill({ model: "custom:agent" }, { ticket: 4 }, () => ({
    text: "Done",
    trajectory,
  }));
  expect(calls[0]!.request.row).toEqual({ ticket: 4 });
  expect(added).toMatchObject({ response: "Done", predicted_trajectory: trajectory });
  expect(plan({ model: "custom:agent" })!.inputs).toEqual([]);
});

test("a failed generation fails what reads it, and spares the other side", async () => {
  const { row } = await fill({ model: "custom:a", baseline_model: "b" }, { prompt: "Hi" }, ({ request }) =>
    request.model === "b" ? "Fine" : new RowFailure("blocked", "SAFETY"),
  );
  for (const column of ["response", "predicted_trajectory", "latency_in_seconds"]) {
    expect(() => row.get(column)).toThrow(expect.objectContaining({ code: "blocked" }));
  }
  expect(row.get("baseline_model_response")).toBe("Fine");
});

test("a row that lacks a variable fails without a call", async () => {
  const spec = { model: "m", prompt_template: "{question}" };
  const { row, calls } = await fill(spec, {});
  expect(() => row.get("response")).toThrow(expect.objectContaining({ code: "missing_column" }));
  expect([calls, plan(spec)!.plannedCalls(new Row({}))]).toEqual([[], []]);
  expect(plan(spec)!.plannedCalls(new Row({ question: "Why?" }))).toMatchObject([
    { model: "m", prompt: "Why?", times: 1 },
  ]);
});

test("a refusal stops the run", async () => {
  const refusal = new Refusal("bad_key", "");
  await expect(fill({ model: "m" }, { prompt: "Hi" }, () => refusal)).rejects.toBe(refusal);
});
