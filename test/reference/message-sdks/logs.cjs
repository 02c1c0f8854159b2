/** Holds check.ts's conversation through Vercel's AI SDK and LangChain, and prints each way of saving it. */
const { readFileSync } = require("node:fs");
const lc = require("@langchain/core/messages");
const { tool } = require("@langchain/core/tools");
const ai = require("ai");
const { MockLanguageModelV4 } = require("ai/test");

const { system, greeting, welcome, prompt, thought, calls, answer } = JSON.parse(
  readFileSync(process.argv[2]),
);
const SCHEMA = { type: "object", properties: { pool: { type: "string" } } };
const asked = [
  { role: "user", content: greeting },
  { role: "assistant", content: welcome },
  { role: "user", content: prompt },
];

function vercelOptions() {
  const thinking = { type: "reasoning", text: thought };
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const called = calls.map(({ id, name, input }) => ({
    type: "tool-call",
    toolCallId: id,
    toolName: name,
    input: JSON.stringify(input),
  }));
  const doGenerate = [
    { content: [thinking, ...called], finishReason: { unified: "tool-calls" } },
    { content: [thinking, { type: "text", text: answer }], finishReason: { unified: "stop" } },
  ].map((reply) => ({ ...reply, usage, warnings: [] }));
  const tools = calls.map(({ name, result }) => [
    name,
    ai.tool({ inputSchema: ai.jsonSchema(SCHEMA), execute: () => result }),
  ]);
  return {
    model: ai.wrapLanguageModel({
      model: new MockLanguageModelV4({ doGenerate }),
      middleware: ai.simulateStreamingMiddleware(),
    }),
    instructions: system,
    messages: asked,
    tools: Object.fromEntries(tools),
    stopWhen: ai.stepCountIs(2),
  };
}

async function vercel() {
  const result = await ai.generateText(vercelOptions());
  const stream = ai.streamText(vercelOptions()).toUIMessageStream();
  const shown = [
    ...asked.map(({ role, content: text }) => ({ role, parts: [{ type: "text", text }] })),
    (await Array.fromAsync(ai.readUIMessageStream({ stream }))).at(-1),
  ];
  const request = { instructions: system, messages: asked };
  return {
    responseMessages: { ...request, messages: [...asked, ...result.responseMessages] },
    steps: { ...request, response: result.steps },
    "the whole result": { ...request, response: result },
    UIMessage: { ...request, messages: shown },
    convertToModelMessages: { ...request, messages: await ai.convertToModelMessages(shown) },
  };
}

async function langchain() {
  const thinking = { type: "reasoning", reasoning: thought };
  const tool_calls = calls.map(({ id, name, input }) => ({ type: "tool_call", id, name, args: input }));
  const results = calls.map(({ name, result }, place) =>
    tool(() => result, { name, schema: SCHEMA }).invoke(tool_calls[place]),
  );
  const log = [
    new lc.SystemMessage(system),
    ...asked.map(lc.coerceMessageLikeToMessage),
    new lc.AIMessage({ content: [thinking], tool_calls }),
    ...(await Promise.all(results)),
    new lc.AIMessage({ contentBlocks: [thinking, { type: "text", text: answer }] }),
  ];
  return {
    toJSON: { messages: log },
    mapChatMessagesToStoredMessages: { messages: lc.mapChatMessagesToStoredMessages(log) },
  };
}

const rowsOf = async (sdk, logs) =>
  Object.entries(await logs).map(([way, row]) => ({ id: `${sdk}: ${way}`, ...row }));

void Promise.all([rowsOf("Vercel's AI SDK", vercel()), rowsOf("LangChain for JavaScript", langchain())]).then(
  (rows) => console.log(JSON.stringify(rows.flat())),
);
