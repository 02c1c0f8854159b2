/** Reads the parts of Vercel's AI SDK, from version 4 on, in messages for a model and for a user interface. */
import { type Cells, isObject } from "../../util/json.ts";
import { type Part, THINKING } from "../message.ts";
import { readMessage, roleOf } from "./chat.ts";
import {
  finished,
  freeformCall,
  listOf,
  payloadOf,
  type Read,
  type Reader,
  result,
  resultOfParts,
} from "./reader.ts";

/** Parts for the user interface, which no model reads or writes as its answer. */
const DISPLAY_ONLY = /^(?:step-start|source(?:-url|-document)?|tool-approval-(?:request|response)|data-.+)$/;

export const vercel: Reader = {
  messages(value, read) {
    // A saved result has its steps, and a saved step its content. Their other fields are getters, which JSON drops.
    if (value.totalUsage != null && Array.isArray(value.steps))
      return read.messages(value.steps, "assistant");
    if (value.usage != null && value.finishReason != null && Array.isArray(value.content))
      return finished([{ role: "assistant", parts: read.parts(value.content) }], value.finishReason);
    if ((value.toolInvocations ?? value.toolResults) == null) return undefined;
    const { toolInvocations, toolResults, steps, ...message } = value;
    // Version 4 repeats a message's calls among its `parts`, if it has any.
    const invocations = message.parts == null ? listOf(toolInvocations) : [];
    const calls = invocations.map((toolInvocation) => ({ type: "tool-invocation", toolInvocation }));
    if (steps != null) return read.messages(steps, "assistant");
    const own = readMessage(message, roleOf(message.role) ?? "assistant", read);
    const results = own.parts.some(({ type }) => type === "tool_result") ? [] : read.parts(toolResults);
    return [{ ...own, parts: [...read.parts(calls), ...own.parts, ...results] }];
  },

  parts(value, read) {
    const { type, toolCallId: id, toolName: name, toolInvocation } = value;
    if (typeof type !== "string") return undefined;
    if (type === "tool-call") return [freeformCall(id, name, payloadOf(value, value.input ?? value.args))];
    if (type === "tool-result") return [toolResult(value, read)];
    if (type === "tool-error") return [result(id, name, value.error, true)];
    if (type === "redacted-reasoning" || type === "reasoning-file") return [THINKING];
    if (DISPLAY_ONLY.test(type)) return [];
    if (type === "tool-invocation" && isObject(toolInvocation)) return invocation(toolInvocation);
    if (id == null || value.state == null) return undefined;
    if (type === "dynamic-tool") return invocation(value);
    return type.startsWith("tool-")
      ? invocation({ ...value, toolName: type.slice("tool-".length) })
      : undefined;
  },
};

/** A user interface keeps a call and its result in one part. */
function invocation(part: Cells): Part[] {
  const { output, result: returned, errorText, ...called } = part;
  const { toolCallId: id, toolName: name, state } = called;
  const made = freeformCall(id, name, payloadOf(called, called.input ?? called.args ?? called.rawInput));
  if (state === "output-available" || state === "result") return [made, result(id, name, output ?? returned)];
  if (state === "output-error" || state === "output-denied")
    return [made, result(id, name, errorText ?? "denied", true)];
  return [made];
}

/** A message wraps the tool's output with its type. A step's result holds it bare. */
function toolResult(part: Cells, read: Read): Part {
  const { toolCallId: id, toolName: name, output } = part;
  const { type, value, reason } = isObject(output) && part.input == null ? output : ({} as Cells);
  if (type === "content") return resultOfParts(id, name, read.parts(value));
  if (type === "text" || type === "json") return result(id, name, value);
  if (type === "error-text" || type === "error-json") return result(id, name, value, true);
  if (type === "execution-denied") return result(id, name, reason ?? "denied", true);
  const bare = payloadOf({ ...part, input: null, args: null }, output ?? part.result);
  return result(id, name, bare, part.isError === true);
}
