import { expect, test } from "vitest";
import { spansOf } from "../../../shared/dataset/traces/otlp.ts";
import { rowOfTrace } from "../../../shared/dataset/traces/trace-row.ts";
import { failureOf, rowOf } from "../helpers.ts";
import { chat, keyValues, logs, record, request, said, span } from "./helpers.ts";

const traceOf = (spans: object[], records: object[] = []): any =>
  rowOfTrace([request(spans), logs(records)].flatMap((one) => spansOf(one).spans));
const cellsOf = (spans: object[], records?: object[]) =>
  JSON.parse(JSON.stringify(traceOf(spans, records).cells));

const ROOT = span(1, 0, [0, 9], {});
const FAILED = { status: { code: 2, message: "overloaded" } };
const BARE = { "gen_ai.operation.name": "chat" };
const asks = (name: string, input: object) => ({
  role: "assistant",
  parts: [{ type: "tool_call", id: "c", name, arguments: input }],
});
const RETURNS = { role: "tool", parts: [{ type: "tool_call_response", id: "c", response: "ok" }] };
const tool = (name: string, input: string) => ({
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": name,
  "gen_ai.tool.call.arguments": input,
  "gen_ai.tool.call.result": "ok",
});
const toolsOf = (cells: any) => cells.predicted_trajectory.map(({ tool_name }: any) => tool_name);

test("a trace without a model call has no row", () => {
  const embedding = { "gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e" };
  expect(traceOf([ROOT, span(2, 1, [1, 2], embedding)])).toEqual({ status: "no_model_call" });
});

test("a retry answers, and a call that failed fails what reads the answer", async () => {
  const failed = span(2, 1, [1, 2], chat("Hi", []), FAILED);
  expect(cellsOf([ROOT, failed, span(3, 1, [3, 4], chat("Hi", "Hello"))])).toMatchObject({
    response: "Hello",
    model_calls: 2,
    latency_in_seconds: 9,
  });
  const row = await rowOf(cellsOf([ROOT, failed]));
  expect(row.text("prompt")).toBe("Hi");
  for (const column of ["response", "predicted_trajectory", "conversation", "steps"])
    expect(failureOf(() => row.get(column))).toMatch(/^logged_error: .*overloaded/);
});

test("an agent that is used as a tool counts in the tokens only", () => {
  const cells = cellsOf([
    ROOT,
    span(2, 1, [1, 2], chat("Hi", [asks("expert", {})])),
    span(3, 1, [2, 6], tool("expert", "{}")),
    span(4, 3, [3, 4], chat("Inner", [asks("search", {})])),
    span(5, 3, [4, 5], tool("search", "{}")),
    span(6, 1, [7, 8], chat([said("user", "Hi"), asks("expert", {}), RETURNS], "Done")),
  ]);
  expect([cells.prompt, cells.response, cells.input_tokens, toolsOf(cells)]).toEqual([
    "Hi",
    "Done",
    30,
    ["expert"],
  ]);
});

test("calls that the last model never saw are steps too, in order, with every digit", () => {
  const { cells } = traceOf([
    ROOT,
    span(2, 1, [0, 1], tool("account", '{"id": 12345678901234567890}')),
    span(3, 1, [1, 2], chat("Hi", [asks("hand_over", {})])),
    span(4, 1, [3, 4], chat("Hi", [asks("refund", { sum: 3 })])),
    span(5, 1, [5, 6], chat([said("user", "Hi"), asks("refund", { sum: 3 }), RETURNS], "Done")),
  ]);
  expect(toolsOf(cells)).toEqual(["account", "hand_over", "refund"]);
  expect(JSON.stringify(cells.predicted_trajectory)).toContain('{"id":12345678901234567890}');
});

test("of several turns in one trace, the row is the last", () => {
  const first = [said("user", "One"), asks("a", {}), RETURNS];
  const cells = cellsOf([
    ROOT,
    span(2, 1, [1, 2], chat("One", [asks("a", {})])),
    span(3, 1, [2, 3], tool("a", "{}")),
    span(4, 1, [3, 4], chat(first, "1")),
    span(5, 1, [5, 6], chat([...first, said("assistant", "1"), said("user", "Two")], "2")),
  ]);
  expect([cells.prompt, cells.response, toolsOf(cells)]).toEqual(["Two", "2", []]);
});

test("the agent's own record picks the prompt and the answer", () => {
  const cells = cellsOf([
    span(1, 0, [0, 9], chat("Why?", "Because.", { "gen_ai.operation.name": "invoke_agent" })),
    span(2, 1, [1, 2], chat("Passages: … Question: Why?", "Because.")),
    span(3, 1, [3, 4], chat("Write a title", "On causes")),
  ]);
  expect(cells).toMatchObject({ prompt: "Why?", response: "Because.", input_tokens: 20 });
});

test.each([
  ["Generate a concise, 3-5 word title for this chat: Why? Because."],
  [[said("system", "You will write a short title for the user's first message."), said("user", "Why?")]],
])("a last call that only writes a title is not the answer: %j", (input) => {
  const cells = cellsOf([
    ROOT,
    span(2, 1, [1, 2], chat("Why?", "Because.")),
    span(3, 1, [3, 4], chat(input, "On causes")),
  ]);
  expect(cells).toMatchObject({ prompt: "Why?", response: "Because.", model_calls: 2 });
});

test("a title that the user asked for is the answer", () => {
  const first = span(2, 1, [1, 2], chat("Rewrite as a query: Suggest a title for my book", "book titles"));
  const second = span(3, 1, [3, 4], chat("Suggest a title for my book", "On causes"));
  expect(cellsOf([ROOT, first, second]).response).toBe("On causes");
});

test("a trace of Pydantic AI without text names that framework's setting", () => {
  const blank = (role: string) => [{ role, parts: [{ type: "text" }] }];
  const call = span(
    2,
    1,
    [1, 2],
    chat(blank("user"), blank("assistant"), { model_request_parameters: "{}" }),
  );
  expect(traceOf([ROOT, call]).cells.trace_error).toEqual({
    code: "text_not_captured",
    message: expect.stringContaining("include_content=True"),
  });
});

test("calls with one response id are two, unless they overlap", () => {
  const call = (id: number, times: number[]) =>
    span(id, 1, times, chat("a", "b", { "gen_ai.response.id": "r" }));
  expect(cellsOf([ROOT, call(2, [1, 2]), call(3, [2, 3])]).input_tokens).toBe(20);
  expect(cellsOf([ROOT, call(2, [1, 3]), call(3, [1, 2])]).input_tokens).toBe(10);
});

test("a message that the user repeats in the same instant stays, and a repeated delivery does not", () => {
  const yes = record(2, 1, "gen_ai.user.message", { content: "Yes" });
  const records = [yes, record(2, 1, "gen_ai.assistant.message", { content: "Sure?" }), yes];
  const reply = record(2, 2, "gen_ai.choice", {
    index: 0,
    finish_reason: "stop",
    message: { content: "Done" },
  });
  const requests = [logs(records), logs([reply]), logs(records), request([span(2, 0, [1, 2], BARE)])];
  const { cells } = rowOfTrace(requests.flatMap((one) => spansOf(one).spans)) as any;
  expect(cells.messages.map(({ content }: any) => content)).toEqual(["Yes", "Sure?", "Yes", "Done"]);
});

test("the oldest conventions have the text in a span's events", () => {
  const event = (name: string, role: string) => ({
    name: `gen_ai.content.${name}`,
    attributes: keyValues({ [`gen_ai.${name}`]: JSON.stringify([{ role, content: name }]) }),
  });
  const events = [event("prompt", "user"), event("completion", "assistant")];
  const cells = cellsOf([span(1, 0, [0, 1], { "gen_ai.request.model": "m" }, { events })]);
  expect(cells).toMatchObject({ prompt: "prompt", response: "completion" });
});

const LLM = {
  "openinference.span.kind": "LLM",
  "llm.input_messages.0.message.role": "user",
  "llm.input_messages.0.message.content": "Hi",
  "llm.output_messages.0.message.role": "assistant",
  "llm.output_messages.0.message.content": "Hello",
};

test.each([
  [BARE, {}, /text_not_captured.*CAPTURE_MESSAGE_CONTENT/],
  [
    { ...LLM, "llm.output_messages.0.message.content": "__REDACTED__" },
    {},
    /text_not_captured.*OPENINFERENCE_HIDE/,
  ],
  [{ "llm.request.type": "chat" }, {}, /text_not_captured.*TRACELOOP_TRACE_CONTENT/],
  [{ "ai.operationId": "ai.streamText.doStream" }, {}, /text_not_captured.*recordInputs/],
  [{ "gcp.vertex.agent.llm_request": "{}" }, {}, /text_not_captured.*ADK_CAPTURE/],
  [chat([{ role: "user", parts: [{ type: "text" }] }], "a"), {}, /text_not_captured/],
  [LLM, { droppedAttributesCount: 3 }, /trace_incomplete.*COUNT_LIMIT/],
  [{ ...BARE, "gen_ai.input.messages": '[{"role":"us' }, {}, /trace_incomplete.*LENGTH_LIMIT/],
  [chat("Hi", [{ role: "assistant", parts: [], finish_reason: "content_filter" }]), {}, /logged_error/],
])("text that is missing fails the row: %#", async (attributes, more, failure) => {
  const row = await rowOf(cellsOf([span(1, 0, [0, 1], attributes, more)]));
  expect(failureOf(() => row.text("response"))).toMatch(failure);
});

test("a reranker's choice is the context", () => {
  const documents = (kind: string, prefix: string, ids: string[]) => ({
    "openinference.span.kind": kind,
    ...Object.fromEntries(
      ids.flatMap((id, i) => ["id", "content"].map((key) => [`${prefix}.${i}.document.${key}`, id])),
    ),
  });
  const cells = cellsOf([
    ROOT,
    span(2, 1, [1, 2], documents("RETRIEVER", "retrieval.documents", ["a", "b", "c"])),
    span(3, 1, [2, 3], documents("RERANKER", "reranker.output_documents", ["c", "a"])),
    span(4, 1, [3, 4], LLM),
  ]);
  expect([cells.context, cells.retrieved_ids]).toEqual([
    ["c", "a"],
    ["c", "a"],
  ]);
});

test("ids may be in base64, parents may form a circle, and a request may be anything", () => {
  const one = { ...span(2, 3, [0, 1], LLM), traceId: Buffer.alloc(16, 0xab).toString("base64") };
  expect(cellsOf([one]).id).toBe("ab".repeat(16));
  expect(cellsOf([span(2, 3, [0, 1], LLM), span(3, 4, [0, 1], {}), span(4, 3, [0, 1], {})]).response).toBe(
    "Hello",
  );
  expect(
    spansOf(request([{ traceId: "x" }, span(1, 0, [0, 1], {}, { attributes: [null, 3] })])).rejected,
  ).toBe(1);
  expect(spansOf({ resourceSpans: [null, { scopeSpans: 3 }] }).spans).toEqual([]);
});

test("a tool that two layers recorded, or that has another name in its span, counts once", () => {
  const run = (id: number, name: string) =>
    span(id, 1, [2, 3], { ...tool(name, "{}"), "gen_ai.tool.call.id": "c" });
  const last = span(5, 1, [4, 5], chat([said("user", "Hi"), asks("a", {}), RETURNS], "Done"));
  const handOver = span(
    4,
    1,
    [3, 4],
    { "openinference.span.kind": "TOOL", "input.value": "A" },
    { name: "handoff to B" },
  );
  expect(toolsOf(cellsOf([ROOT, run(2, "a"), run(3, "a"), handOver, last]))).toEqual(["a"]);
  expect(toolsOf(cellsOf([ROOT, run(2, "server.a"), last]))).toEqual(["a"]);
});

test("the first prompt of an agent is not paired with a later turn's answer", () => {
  const cells = cellsOf([
    span(1, 0, [0, 9], chat("One", "2", { "gen_ai.operation.name": "invoke_agent" })),
    span(2, 1, [1, 2], chat([said("user", "One"), said("assistant", "1"), said("user", "Two")], "2")),
  ]);
  expect(cells).toMatchObject({ prompt: "Two", response: "2" });
});

test("attributes hold no text of the conversation, and no header", () => {
  const own = {
    final_result: "b",
    "app.user_query": "a",
    "http.request.header.cookie": "c",
    "app.tier": "free",
  };
  expect(cellsOf([span(1, 0, [0, 1], chat("a", "b", own))]).attributes).toEqual({ "app.tier": "free" });
});
