/** Reads shapes that nothing marks as messages. They count only where messages or calls are expected. */
import { type Cells, isObject } from "../../util/json.ts";
import type { Message } from "../message.ts";
import { bareCall } from "./bare-call.ts";
import { readMessage } from "./chat.ts";
import { hasOnly, type Read, type Reader } from "./reader.ts";

export const unmarked: Reader = {
  messages(value, read, role) {
    if (value.messages != null) return [...systemOf(value, read), ...read.messages(value.messages, role)];
    if ((value.role ?? value.from ?? value.type ?? value.part_kind) != null) return undefined;
    if (Array.isArray(value.output)) return read.messages(value.output, "assistant");
    // Vertex AI's tool calls and system instructions have no role, and its empty trajectory has no key at all.
    const hasCalls = (value.tool_calls ?? value.toolCalls) != null;
    const isMessage = hasCalls || value.parts != null || hasOnly(value, /^content$/);
    return isMessage ? [readMessage(value, hasCalls ? "assistant" : role, read)] : undefined;
  },

  parts(value) {
    const call = bareCall(value);
    return call && [call];
  },
};

/** The system instruction of a request, under whichever key its API has for it. */
function systemOf(request: Cells, read: Read): Message[] {
  const config = isObject(request.config) ? request.config : {};
  const system =
    request.system ??
    request.systemInstruction ??
    request.system_instruction ??
    request.system_instructions ??
    request.instructions ??
    config.systemInstruction ??
    config.system_instruction;
  return read.messages(system, "system").map(({ parts }) => ({ role: "system", parts }));
}
