import { expect, test } from "vitest";
import { columnAsText } from "../../shared/dataset/rows/column-text.ts";
import { Row } from "../../shared/dataset/rows/row.ts";
import { readMessages } from "../../shared/messages/read.ts";
import { failureOf, rowOf } from "../dataset/helpers.ts";

const said = (role: string, content: unknown) => ({ role, content });
const gemini = (role: string, ...parts: object[]) => ({ role, parts });
const messages = [
  said("system", "Be brief."),
  said("user", "Hi"),
  said("assistant", "Hello"),
  said("user", "Tide?"),
];
const request = {
  systemInstruction: { parts: [{ text: "Be brief." }] },
  contents: [
    gemini("user", { text: "Hi" }),
    gemini("model", { text: "Hello" }),
    gemini("user", { text: "Tide?" }),
  ],
};
const reply = (...parts: object[]) => ({
  candidates: [{ content: gemini("model", ...parts), finishReason: "STOP" }],
});
const response = reply({ text: "Let me think.", thought: true }, { text: "Hi" }, { text: "gh" });
const completion = { choices: [{ message: said("assistant", "High"), finish_reason: "stop" }] };

test.each(
  Object.entries({
    messages: { messages: [...messages, said("assistant", [{ type: "text", text: "High" }])] },
    "messages beside a response": { messages, response: "High" },
    "Gemini batch output": { status: "", request, response },
    "Gemini objects held as text": { request: JSON.stringify(request), response: JSON.stringify(response) },
    "Gemini tuning data": {
      system_instruction: request.systemInstruction,
      contents: [...request.contents, gemini("model", { text: "High" })],
    },
    "a chat completion": { request: { messages }, response: completion },
    "OpenAI batch output": {
      custom_id: "a",
      body: { messages },
      response: { status_code: 200, body: completion },
      error: null,
    },
    "the Responses API": {
      request: {
        model: "m",
        instructions: "Be brief.",
        input: [...messages.slice(1), { type: "reasoning" }],
      },
      response: {
        object: "response",
        status: "completed",
        output: [{ type: "reasoning" }, said("assistant", [{ type: "output_text", text: "High" }])],
      },
    },
  }),
)("reads %s", async (_name, cells) => {
  const row = await rowOf(cells);
  expect(["system_instruction", "history", "prompt", "response"].map((column) => row.get(column))).toEqual([
    "Be brief.",
    [said("user", "Hi"), said("assistant", "Hello")],
    "Tide?",
    "High",
  ]);
});

test("a tool call becomes Vertex's shape", async () => {
  const call = { name: "open", arguments: '{"gate":3}' };
  const openai = await rowOf({
    messages: [...messages, { ...said("assistant", null), tool_calls: [{ function: call }] }],
  });
  expect(openai.get("response")).toEqual({ content: "", tool_calls: [call] });

  const line = JSON.stringify({ response: reply({ functionCall: { name: "open", args: { gate: 3 } } }) });
  const google = await rowOf(line.replace("3", "9007199254740993"));
  expect(google.exact("response")).toEqual({
    content: "",
    tool_calls: [{ name: "open", arguments: { gate: 9007199254740993n } }],
  });
});

test("a tool's result is not the prompt", async () => {
  const steps = [
    gemini("model", { functionCall: { name: "tide" } }),
    gemini("user", { functionResponse: { name: "tide" } }),
  ];
  const row = await rowOf({ contents: [...request.contents, ...steps, gemini("model", { text: "High" })] });
  expect([row.get("prompt"), row.get("response")]).toEqual(["Tide?", "High"]);
});

test("a log that ends with the user has no response", async () => {
  expect((await rowOf({ messages })).has("response")).toBe(false);
});

test.each([
  { request, status: "CAUSE", response: {} },
  { request, status: "CAUSE", response: "" },
  { request, status: "CAUSE" },
  { key: "a", error: { code: 3, message: "CAUSE" } },
  { key: "a", response: { error: { message: "CAUSE" } } },
  { request, response: { promptFeedback: { blockReason: "CAUSE" } } },
  { request, response: { candidates: [{ finishReason: "CAUSE" }] } },
  { custom_id: "a", response: null, error: { message: "CAUSE" } },
  { custom_id: "a", response: { status_code: 400, body: { error: { message: "CAUSE" } } } },
  { response: { choices: [{ message: said("assistant", null), finish_reason: "CAUSE" }] } },
])("a logged error is no empty answer: %#", async (cells) => {
  const row = await rowOf(cells);
  expect(row.has("response")).toBe(true);
  expect(failureOf(() => row.text("response"))).toMatch(/^logged_error: .*CAUSE$/);
});

test.each([
  { response: "", status: "reviewed", request: "Say nothing." },
  { response: { choices: ["a", "b"], candidates: [{ name: "Ada" }] } },
  { response: { content: "", tool_calls: [] } },
  { response: JSON.stringify(completion) },
])("columns that only resemble a log stay as they are: %j", async (cells) => {
  expect((await rowOf(cells)).get("response")).toEqual(cells.response);
});

test("OpenAI's batch output is named by the caller's id, which two jobs share", async () => {
  const line = { id: "batch_req_7", custom_id: "tide", response: { status_code: 200, body: completion } };
  expect((await rowOf(line)).id()).toBe("tide");
  expect((await rowOf(line, { id: "id" })).id()).toBe("batch_req_7");
  expect((await rowOf({ ...line, id: 7 })).id()).toBe("7");
});

test("a part with a name is no call", () => {
  const parts = [
    { type: "file", name: "tides.pdf" },
    { type: "text", text: "Tide?" },
  ];
  expect(readMessages(said("user", parts), "user")).toEqual([
    { role: "user", parts: [{ type: "media" }, parts[1]] },
  ]);
});

test.each([
  { type: "image_url", image_url: { url: "data:," } },
  { type: "input_audio", input_audio: {} },
  { inlineData: { mimeType: "image/png", data: "" } },
])("a prompt or history with %j is not passed off as its text", (media) => {
  const shown = said("user", [{ type: "text", text: "What is this?" }, media]);
  const row = (messages: unknown[]) => new Row({ messages });
  expect(row([shown, said("assistant", "A weir.")]).failureIn("prompt")?.code).toBe("not_text");
  const later = row([shown, said("assistant", "A weir."), said("user", "Why?"), said("assistant", "Water.")]);
  expect(later.failureIn("history")?.code).toBe("not_text");
  expect([later.text("prompt"), later.text("response")]).toEqual(["Why?", "Water."]);
  expect(() => columnAsText(new Row({ log: [shown] }), "log")).toThrow("only text");
});
