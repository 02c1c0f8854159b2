/** Writes one conversation in the shape of each family of messages. */

export interface Call {
  id: string;
  name: string;
  input: Record<string, unknown>;
  result: string;
}

/** What the assistant writes at once. It is the turn's answer if it has no calls. */
export interface Reply {
  thought: string | undefined;
  text: string | undefined;
  calls: Call[];
}

export interface Conversation {
  system: string;
  turns: { prompt: string; replies: Reply[] }[];
}

/** Each method gives one message or several. */
interface Family {
  row(system: string, messages: object[]): object;
  user(text: string): object;
  assistant(reply: Reply): object;
  results(calls: Call[]): object;
}

interface PartWriters {
  thought(text: string): object;
  text(text: string): object;
  call(call: Call): object;
}

function partsOf({ thought, text, calls }: Reply, write: PartWriters) {
  return [
    ...(thought === undefined ? [] : [write.thought(thought)]),
    ...(text === undefined ? [] : [write.text(text)]),
    ...calls.map((call) => write.call(call)),
  ];
}

const typed = (text: string) => ({ type: "text", text });
const bare = (text: string) => ({ text });
const json = JSON.stringify;

const openai: Family = {
  row: (content, messages) => ({ messages: [{ role: "system", content }, ...messages] }),
  user: (content) => ({ role: "user", content }),
  assistant: ({ thought, text, calls }) => ({
    role: "assistant",
    content: text ?? null,
    reasoning_content: thought,
    tool_calls: calls.map(({ id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: json(input) },
    })),
  }),
  results: (calls) => calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
};

export const FAMILIES: Record<string, Family> = {
  openai,
  "thinking in tags": {
    ...openai,
    assistant: ({ thought, text, calls }) =>
      openai.assistant({
        thought: undefined,
        text: thought ? `<think>${thought}</think>\n\n${text ?? ""}` : text,
        calls,
      }),
  },
  "openai responses": {
    row: (instructions, input) => ({ request: { model: "m", instructions, input } }),
    user: (text) => ({ type: "message", role: "user", content: [{ type: "input_text", text }] }),
    assistant: (reply) =>
      partsOf(reply, {
        thought: (encrypted_content) => ({ type: "reasoning", encrypted_content }),
        text: (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
        call: ({ id, name, input }) => ({ type: "function_call", call_id: id, name, arguments: json(input) }),
      }),
    results: (calls) =>
      calls.map(({ id, result }) => ({ type: "function_call_output", call_id: id, output: result })),
  },
  gemini: {
    row: (text, contents) => ({ systemInstruction: { parts: [{ text }] }, contents }),
    user: (text) => ({ role: "user", parts: [{ text }] }),
    assistant: (reply) => ({
      role: "model",
      parts: partsOf(reply, {
        thought: (text) => ({ text, thought: true }),
        text: bare,
        call: ({ name, input }) => ({ functionCall: { name, args: input } }),
      }),
    }),
    results: (calls) => ({
      role: "user",
      parts: calls.map(({ name, result }) => ({ functionResponse: { name, response: { output: result } } })),
    }),
  },
  anthropic: {
    row: (system, messages) => ({ system, messages }),
    user: (text) => ({ role: "user", content: [typed(text)] }),
    assistant: (reply) => ({
      role: "assistant",
      content: partsOf(reply, {
        thought: (thinking) => ({ type: "thinking", thinking, signature: "s" }),
        text: typed,
        call: ({ id, name, input }) => ({ type: "tool_use", id, name, input }),
      }),
    }),
    results: (calls) => ({
      role: "user",
      content: calls.map(({ id, result }) => ({ type: "tool_result", tool_use_id: id, content: result })),
    }),
  },
  bedrock: {
    row: (text, messages) => ({ system: [{ text }], messages }),
    user: (text) => ({ role: "user", content: [{ text }] }),
    assistant: (reply) => ({
      role: "assistant",
      content: partsOf(reply, {
        thought: (text) => ({ reasoningContent: { reasoningText: { text } } }),
        text: bare,
        call: ({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input } }),
      }),
    }),
    results: (calls) => ({
      role: "user",
      content: calls.map(({ id, result }) => ({
        toolResult: { toolUseId: id, content: [{ text: result }] },
      })),
    }),
  },
  langchain: {
    row: (content, messages) => ({ messages: [{ type: "system", content }, ...messages] }),
    user: (content) => ({ type: "human", content }),
    assistant: ({ thought, text, calls }) => ({
      type: "ai",
      content: text ?? "",
      additional_kwargs: { reasoning_content: thought },
      tool_calls: calls.map(({ id, name, input }) => ({ type: "tool_call", id, name, args: input })),
    }),
    results: (calls) => calls.map(({ id, result }) => ({ type: "tool", tool_call_id: id, content: result })),
  },
  vercel: {
    row: (instructions, messages) => ({ instructions, messages }),
    user: (text) => ({ role: "user", content: [typed(text)] }),
    assistant: (reply) => ({
      role: "assistant",
      content: partsOf(reply, {
        thought: (text) => ({ type: "reasoning", text }),
        text: typed,
        call: ({ id, name, input }) => ({ type: "tool-call", toolCallId: id, toolName: name, input }),
      }),
    }),
    results: (calls) => ({
      role: "tool",
      content: calls.map(({ id, name, result }) => ({
        type: "tool-result",
        toolCallId: id,
        toolName: name,
        output: { type: "text", value: result },
      })),
    }),
  },
  "pydantic ai": {
    row: (content, messages) => ({
      messages: [{ kind: "request", parts: [{ part_kind: "system-prompt", content }] }, ...messages],
    }),
    user: (content) => ({ kind: "request", parts: [{ part_kind: "user-prompt", content }] }),
    assistant: (reply) => ({
      kind: "response",
      parts: partsOf(reply, {
        thought: (content) => ({ part_kind: "thinking", content }),
        text: (content) => ({ part_kind: "text", content }),
        call: ({ id, name, input }) => ({
          part_kind: "tool-call",
          tool_call_id: id,
          tool_name: name,
          args: json(input),
        }),
      }),
    }),
    results: (calls) => ({
      kind: "request",
      parts: calls.map(({ id, name, result }) => ({
        part_kind: "tool-return",
        tool_call_id: id,
        tool_name: name,
        content: result,
      })),
    }),
  },
  opentelemetry: {
    row: (content, messages) => ({ system_instructions: [{ type: "text", content }], messages }),
    user: (content) => ({ role: "user", parts: [{ type: "text", content }] }),
    assistant: (reply) => ({
      role: "assistant",
      parts: partsOf(reply, {
        thought: (content) => ({ type: "reasoning", content }),
        text: (content) => ({ type: "text", content }),
        call: ({ id, name, input }) => ({ type: "tool_call", id, name, arguments: input }),
      }),
    }),
    results: (calls) => ({
      role: "tool",
      parts: calls.map(({ id, result }) => ({ type: "tool_call_response", id, response: result })),
    }),
  },
};

/** The conversation as a row's cells, in plain JSON. */
export function logOf({ system, turns }: Conversation, family: Family): Record<string, unknown> {
  const messages = turns.flatMap(({ prompt, replies }) => [
    family.user(prompt),
    ...replies.flatMap((reply) => [
      family.assistant(reply),
      reply.calls.length > 0 ? family.results(reply.calls) : [],
    ]),
  ]);
  return JSON.parse(json(family.row(system, messages.flat())));
}
