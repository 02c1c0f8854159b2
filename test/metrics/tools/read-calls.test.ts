import { stringify } from "csv-stringify/sync";
import { rowsOf } from "../../dataset/helpers.ts";
import { expect, test, vi } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { looksLikeToolCalls, readCalls } from "../../../shared/metrics/tools/read-calls.ts";
import { create } from "../scoring.ts";

const name = "open_gate";
const args = { id: 3 };
const text = JSON.stringify(args);
const vertex = { content: "", tool_calls: [{ name, arguments: args }] };
const openAi = {
  role: "assistant",
  content: null,
  tool_calls: [{ type: "function", function: { name, arguments: text } }],
};
const gemini = { role: "model", parts: [{ text: "Opening." }, { functionCall: { name, args } }] };
const items = [
  { type: "reasoning", summary: [] },
  { type: "function_call", call_id: "1", name, arguments: text },
  { type: "function_call_output", call_id: "1", output: [{ name: "data", args }] },
  { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
];

test.each<[string, unknown]>([
  ["Vertex", vertex],
  ["Vertex with a string of calls", { tool_calls: JSON.stringify([{ name, arguments: text }]) }],
  ["a Vertex trajectory", [{ tool_name: name, tool_input: args }]],
  ["a Vertex trajectory on the wire", { toolCalls: [{ toolName: name, toolInput: text }] }],
  ["one bare call", { name, arguments: args }],
  ["Gemini content", gemini],
  ["Gemini parts", gemini.parts],
  ["Gemini candidates", { candidates: [{ content: gemini }, { content: gemini }] }],
  ["Gemini's list of calls", { functionCalls: [{ name, args }] }],
  [
    "Gemini in snake case",
    {
      parts: [
        { text: "x", function_call: null },
        { text: null, function_call: { name, args } },
      ],
    },
  ],
  ["an OpenAI message", openAi],
  ["OpenAI's list of calls", openAi.tool_calls],
  ["OpenAI choices", { choices: [{ message: openAi }, { message: openAi }] }],
  [
    "OpenAI's older function_call",
    { role: "assistant", tool_calls: [], function_call: { name, arguments: text } },
  ],
  ["Responses items", items],
  ["a Responses reply", { object: "response", output: items, text: { format: { type: "text" } } }],
  [
    "a conversation",
    [
      { role: "user", name: "ann", content: "Open." },
      openAi,
      { role: "tool", name, content: [{ name, args }] },
    ],
  ],
  ["tool_use blocks", { role: "assistant", content: [{ type: "tool_use", name, input: args }] }],
])("%s reads the same as an object and as JSON", (_, cell) => {
  const expected = [{ name, parameters: args, identity: readCalls(vertex)![0]!.identity }];
  expect(readCalls(cell)).toEqual(expected);
  expect(readCalls(JSON.stringify(cell))).toEqual(expected);
  expect(looksLikeToolCalls(cell)).toBe(true);
});

test.each<unknown>([
  { functionCall: { name } },
  { functionCalls: [{ name }] },
  { tool_name: name },
  { function: { name, arguments: "" } },
])("%j is a call without arguments", (cell) => {
  expect(readCalls(cell)).toEqual(readCalls({ name, arguments: {} }));
});

test.each<unknown>(
  [
    [{ tool_name: name, payload: args }],
    [{ name, payload: args }],
    [{ function: { name, payload: args } }],
    [{ functionCall: { name, payload: args } }],
    [{ type: "invoke", name, input: args }],
    [name],
    [null],
    { tool_calls: ["open", { name, arguments: args }] },
    { tool_calls: "open_gate(3)" },
    { role: "assistant", content: "", tool_requests: [{ name, args }] },
    { role: "assistant", content: null, moves: [{ name, args }] },
    { city: "Lyon" },
    JSON.stringify({ action: name, with: args }),
    "<tool_call><function=open_gate></function></tool_call>",
  ].map((cell) => [cell]),
)("%j is not passed off as no call, or as one without arguments", (cell) =>
  expect(() => readCalls(cell)).toThrow(expect.objectContaining({ code: "unknown_shape" })),
);

test.each(["Opening.", '{"name": "open_gate", "argu', '{"city": "Lyon"}', "[1, 2]"])(
  "%j is what the model said in place of a call",
  (said) => expect(readCalls(said)).toBeUndefined(),
);

test.each([
  `<think>{"name": "drain", "arguments": {}}</think>{"name": "${name}", "arguments": ${text}}`,
  `One moment.\n<tool_call>\n{"name": "${name}", "arguments": ${text}}\n</tool_call>`,
  `[TOOL_CALLS][{"name": "${name}", "arguments": ${text}}]`,
  `<|python_tag|>{"name": "${name}", "parameters": ${text}}<|eom_id|>`,
  `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.${name} <|constrain|>json<|message|>${text}<|call|>`,
])("the text %j is a call, by itself and in a message", (content) => {
  expect(readCalls(content)).toEqual(readCalls(vertex));
  expect(readCalls({ role: "assistant", content })).toEqual(readCalls(vertex));
});

test.each<[unknown]>([
  ["Paris"],
  [4],
  [null],
  [[]],
  ["{}"],
  [["a"]],
  [{ name: "Ann", age: 3 }],
  [{ content: "Hi" }],
])("%j does not look like tool calls", (cell) => expect(looksLikeToolCalls(cell)).toBe(false));

test("an explicit empty list looks like tool calls", () => {
  expect(looksLikeToolCalls('{"content":"No.","tool_calls":[]}')).toBe(true);
});

test("a row's cells are read once for all metrics, and the next row afresh", () => {
  const metrics = ["tool_name_match", "tool_parameter_kv_match"].map((metric) => create(metric));
  const row = new Row({ response: vertex, reference: vertex });
  const exact = vi.spyOn(row, "exact");
  expect(metrics.map((metric) => metric.score(row))).toEqual([1, 1]);
  expect(exact).toHaveBeenCalledTimes(2);
  expect(metrics[0]!.score(new Row({ response: "no", reference: vertex }))).toBe(0);
});

function rowFrom(json: string) {
  const origin = {
    line: 1,
    json,
    data: undefined,
    start: 0,
    end: 0,
    plainNumbers: false,
    failure: undefined,
  };
  return new Row(JSON.parse(json), 0, undefined, origin);
}

test("integers in a row's own JSON keep every digit", () => {
  const cell = (id: string) => `{"tool_calls":[{"name":"f","arguments":{"id":900719925474099${id}}}]}`;
  const row = (id: string) => rowFrom(`{"response":${cell(id)},"reference":${cell("2")}}`);
  expect(["2", "3"].map((id) => create("tool_parameter_kv_match").score(row(id)))).toEqual([1, 0]);
});

test("Python's notation is read in a CSV cell only", async () => {
  const response = "{'content': None, 'tool_calls': [{'name': 'open_gate', 'arguments': {'id': 3}}]}";
  const json = JSON.stringify({ response, reference: JSON.stringify(vertex) });
  const metric = create("tool_parameter_kv_match");
  const [fromCsv] = await rowsOf("a.csv", stringify([JSON.parse(json)], { header: true }));
  expect([fromCsv!, rowFrom(json)].map((row) => metric.score(row))).toEqual([1, 0]);
  expect(looksLikeToolCalls(response)).toBe(true);
});

test.each<[string, object, number]>([
  ["no arguments", { tool_calls: [{ function: { name } }] }, 0],
  ["a broken one before it", { tool_calls: [{ name }, { name, arguments: args }] }, 0],
  ["its list as text", { tool_calls: JSON.stringify(vertex.tool_calls) }, 1],
  ["a step's keys", { tool_calls: [{ tool_name: name, tool_input: args }] }, 1],
  ["text as its input", { tool_calls: [{ type: "custom", custom: { name, input: "gate 3" } }] }, 1],
  ["Gemini's way of giving no arguments", { parts: [{ functionCall: { name } }] }, 1],
])("a call with %s scores alike bare, in a logged message and in a conversation", (_, message, score) => {
  const logged = { role: "assistant", ...message };
  const rows = [{ response: message }, { response: logged }, { messages: [logged] }];
  const metric = create("tool_call_valid");
  expect(rows.map((cells) => metric.score(new Row(cells)))).toEqual([score, score, score]);
});

test("a custom tool's call in a logged Responses reply is a call", () => {
  const item = { type: "custom_tool_call", name, input: "gate 3" };
  const row = new Row({ response: { object: "response", status: "completed", output: [item] } });
  expect(readCalls(row.get("response"))).toEqual(readCalls([{ tool_name: name, tool_input: "gate 3" }]));
});
