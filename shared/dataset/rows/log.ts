/** Finds the logged conversation among a row's cells, and the error of a logged call. */
import type { Message } from "../../messages/message.ts";
import { holdsMessages, holdsParts, readMessages } from "../../messages/read.ts";
import { listOf, loggedError } from "../../messages/readers/reader.ts";
import { lastTurnOf, type Turn } from "../../messages/turn.ts";
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject } from "../../util/json.ts";
import { agentRequest, agentTools } from "./agent-data.ts";

/** Reads a column of the row, and parses it if it is a list or an object written as text. */
type ReadColumn = (column: string) => unknown;

export interface ChatLog {
  messages: Message[];
  turn: Turn;
  /** True if the conversation began before these messages, and only the server has its start. */
  isPartial: boolean;
}

/** `otherwise` is asked for the messages if no column holds a log. */
export function logOf(read: ReadColumn, otherwise: () => Message[] | undefined): ChatLog | undefined {
  const request =
    ownRequest(read) ??
    requestIn(read("request")) ??
    requestIn(read("body")) ??
    agentRequest(read("agent_data"));
  const messages = request ? readMessages(request, "user") : otherwise();
  if (!messages) return undefined;
  const isPartial =
    request?.continues != null || messages.find(({ role }) => role !== "system")?.role === "tool";
  return { messages, turn: lastTurnOf(messages), isPartial };
}

/** The definitions of the tools that the logged model was offered. */
export function toolsOf(read: ReadColumn): unknown[] | undefined {
  const offered = (request: unknown): unknown[] =>
    isObject(request) ? [...listOf(request.tools), ...offered(request.body), ...offered(request.config)] : [];
  const tools = [...offered(read("request") ?? read("body")), ...agentTools(read("agent_data"))];
  return tools.length > 0 ? tools : undefined;
}

export function isLoggedCall(read: ReadColumn): boolean {
  return requestIn(read("request")) !== undefined;
}

/** Batch jobs leave a failed call's reply empty, beside an error. */
export function refuseLoggedError(reply: unknown, read: ReadColumn): void {
  const hasError = isObject(reply) && isObject(reply.error);
  if (!hasError && !isEmpty(reply)) return;
  const status = hasError ? undefined : read("status");
  const error = hasError ? reply.error : read("error");
  if (isEmpty(error) && isEmpty(status)) return;
  const isCall = isLoggedCall(read);
  if (!isCall && (read("custom_id") ?? read("key")) === undefined) return;
  // In Vertex AI's batch output a non-empty `status` is an error. In other files it may be an unrelated column.
  const cause = error || (isCall || isObject(status) ? status : undefined);
  if (!isEmpty(cause)) throw loggedError(cause);
}

/** The column in which the row of a trace says why it has no answer. */
export const TRACE_ERROR = "trace_error";

export function isTraceRow({ cells }: { cells: Cells }): boolean {
  return typeof cells.model_calls === "number" && isObject(cells.attributes);
}

export function refuseFailedTrace(read: ReadColumn): void {
  const cause = read(TRACE_ERROR);
  if (isObject(cause) && typeof cause.code === "string")
    throw new RowFailure(cause.code, String(cause.message));
}

function isEmpty(value: unknown): boolean {
  return (
    value == null || value === "" || (isObject(value) && Object.values(value).every((item) => item == null))
  );
}

/** The request that the row's own columns make up. */
function ownRequest(read: ReadColumn): Cells | undefined {
  let messages = read("messages");
  if (typeof messages === "string" && /^\s*[[{]/.test(messages))
    throw new RowFailure("unknown_shape", "messages is text that cannot be read as JSON");
  if (typeof messages !== "object") {
    messages = read("contents");
    // Many datasets have a column of this name that is no log.
    if (!Array.isArray(messages) && !isObject(messages)) return undefined;
    const isContent = (item: unknown): boolean =>
      typeof item === "string" || (isObject(item) && item.parts != null);
    if (!listOf(messages).some(isContent) && !holdsMessages(messages) && !holdsParts(messages))
      return undefined;
  }
  return { messages, system: systemOf(read) };
}

function systemOf(read: ReadColumn): unknown {
  const system = read("systemInstruction") ?? read("system_instruction") ?? read("system_instructions");
  if (system !== undefined) return system || undefined;
  // A column of one of these names may also be unrelated data.
  return ["system", "system_prompt", "instructions"].map(read).find(mayInstruct);
}

function mayInstruct(value: unknown): boolean {
  if (isObject(value)) return value.parts != null || holdsMessages(value) || holdsParts(value);
  return Array.isArray(value) || (typeof value === "string" && value !== "");
}

function requestIn(request: unknown): Cells | undefined {
  if (!isObject(request)) return undefined;
  if (isObject(request.body)) return requestIn(request.body);
  const messages =
    request.messages ?? request.contents ?? (request.model == null ? undefined : request.input);
  const isBarePrompt = typeof messages === "string" && request.model != null;
  if (messages == null || (typeof messages !== "object" && !isBarePrompt)) return undefined;
  const { system, systemInstruction, system_instruction, system_instructions, instructions, config } =
    request;
  return {
    messages,
    system,
    systemInstruction,
    system_instruction,
    system_instructions,
    instructions,
    config,
    continues:
      request.previous_response_id ??
      request.previous_interaction_id ??
      (isObject(request.thread) ? request.thread.previous_message_id : undefined),
  };
}
