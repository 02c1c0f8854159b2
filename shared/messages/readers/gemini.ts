/** Reads Gemini's replies and parts, in camel or snake case, and the events and steps of Google's ADK. */
import { type Cells, isObject } from "../../util/json.ts";
import { MEDIA, type Message, type Part, THINKING, type ToolCall } from "../message.ts";
import { readMessage } from "./chat.ts";
import {
  call,
  finished,
  hasOnly,
  listOf,
  loggedError,
  payloadOf,
  type Read,
  type Reader,
  result,
  text,
  unknownShape,
} from "./reader.ts";

/** A part has no `type`, so one with any other key may hold more than its text. */
const TEXT_KEYS = /^(?:text|thought|thought_?signature|media_?resolution|\w+metadata)$/i;
const CALL_KEYS = /^(?:id|name|will_?continue)$/i;

export const gemini: Reader = {
  messages(value, read) {
    return reply(value, read) ?? agentSteps(value, read);
  },

  parts(value) {
    if (value.type != null) return undefined;
    const called = value.functionCall ?? value.function_call;
    if (called != null) return [functionCall(called)];
    const answered = value.functionResponse ?? value.function_response;
    if (answered != null) return [functionResponse(answered)];
    if (isObject(value.inlineData ?? value.inline_data ?? value.fileData ?? value.file_data))
      return value.thought === true ? [THINKING] : [MEDIA];

    const code = value.executableCode ?? value.executable_code;
    if (isObject(code)) return [call(code.id, "code_execution", { code: code.code })];
    const ran = value.codeExecutionResult ?? value.code_execution_result;
    if (isObject(ran)) return [result(ran.id, "code_execution", ran.output, ran.outcome !== "OUTCOME_OK")];

    if (!hasOnly(value, TEXT_KEYS)) return undefined;
    if (value.thought === true) return [THINKING];
    return text(value.text) ?? ((value.thoughtSignature ?? value.thought_signature) == null ? undefined : []);
  },
};

function reply(value: Cells, read: Read): Message[] | undefined {
  // Candidates are alternatives, not steps, so only the first is the answer.
  const [candidate] = listOf(value.candidates);
  if (isObject(candidate)) {
    const { content } = candidate;
    const reason = candidate.finishReason ?? candidate.finish_reason;
    if (!isObject(content) && reason == null) return undefined;
    return finished(isObject(content) ? [readMessage(content, "assistant", read)] : [], reason);
  }
  const feedback = value.promptFeedback ?? value.prompt_feedback;
  if (isObject(feedback)) throw loggedError(feedback.blockReason ?? feedback.block_reason ?? "no candidate");
  // LangChain's messages and ADK's events have a `usage_metadata` too.
  if ((value.usageMetadata ?? value.usage_metadata) != null && (value.content ?? value.parts) == null)
    throw loggedError("no candidate");
  return undefined;
}

function agentSteps(value: Cells, read: Read): Message[] | undefined {
  if (value.author != null && isObject(value.content)) return read.messages(value.content, "assistant");
  const events = value.invocation_events ?? value.invocationEvents;
  if (Array.isArray(events)) return read.messages(events, "assistant");
  const calls = value.functionCalls ?? value.function_calls ?? value.tool_uses ?? value.toolUses;
  if (!Array.isArray(calls) || (value.content ?? value.parts) != null) return undefined;
  const results = listOf(value.tool_responses ?? value.toolResponses).map(functionResponse);
  return [
    { role: "assistant", parts: [...(text(value.text) ?? []), ...calls.map(functionCall), ...results] },
  ];
}

/** Gemini leaves out the `args` of a call that has none. */
function functionCall(value: unknown): ToolCall {
  const given = isObject(value) ? (value.args ?? value.arguments) : undefined;
  if (!isObject(value) || (given == null && !hasOnly(value, CALL_KEYS)))
    throw unknownShape("a tool call", value);
  return call(value.id, value.name, given ?? {});
}

/** A response must be an object, so SDKs wrap any other value under one key. */
function functionResponse(value: unknown): Part {
  if (!isObject(value)) throw unknownShape("a tool's result", value);
  const { id, name, response, parts } = value;
  payloadOf(value, response ?? parts);
  const [only, more] = Object.entries(isObject(response) ? response : {}).filter(([, item]) => item != null);
  const wrapper = more === undefined && /^(?:result|output|error)$/.test(only?.[0] ?? "") ? only : undefined;
  const read = result(id, name, wrapper ? wrapper[1] : response, wrapper?.[0] === "error");
  return listOf(parts).length > 0 ? { ...read, content: [...read.content, MEDIA] } : read;
}
