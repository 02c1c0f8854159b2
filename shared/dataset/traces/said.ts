/** Reads the messages that a span recorded, or fails with the setting that would have recorded them. */
import type { Message } from "../../messages/message.ts";
import { readMessages } from "../../messages/read.ts";
import { finished, listOf, loggedError } from "../../messages/readers/reader.ts";
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject, parseExact, parseOrUndefined } from "../../util/json.ts";
import { genai } from "./conventions/genai.ts";
import { CONVENTIONS } from "./conventions/index.ts";
import type { Span } from "./span.ts";

/** Not a set, which would hash every text that it is asked about. */
const PLACEHOLDERS: unknown[] = ["__REDACTED__", "<elided>"];

/** Whether text is absent, or is only messages whose text was left out or replaced. */
export function isHidden(value: unknown): boolean {
  if (value == null || PLACEHOLDERS.includes(value)) return true;
  return Array.isArray(value) && (value.length === 0 || value.some(isHiddenMessage));
}

function isHiddenMessage(message: unknown): boolean {
  if (!isObject(message)) return false;
  const body = message.parts ?? message.content;
  if (body == null) return message.role === "user";
  const isBlank = (part: unknown): boolean =>
    isObject(part) && part.type === "text" && isHidden(part.text ?? part.content);
  return PLACEHOLDERS.includes(body) || (Array.isArray(body) && body.some(isBlank));
}

export function notCaptured(span: Span, what: string): RowFailure {
  const { capture } = CONVENTIONS.find(({ name }) => name === span.convention) ?? genai;
  return new RowFailure("text_not_captured", `the trace lacks ${what}; ${capture}`);
}

/** The system text and the messages that were sent. */
export function inputMessages(span: Span): Message[] {
  const given = unpacked(span, span.content?.input, "the messages sent to the model");
  const { system } = span.content ?? {};
  const instructions = typeof system === "string" && isList(system) ? parse(system) : system;
  const own = isHidden(instructions) ? [] : readMessages(instructions, "system");
  const messages = readMessages(isObject(given) ? requestOf(given) : given, "user").filter(isOwnMessage);
  return messages[0]?.role === "system" ? messages : [...own, ...messages];
}

/** What the model replied. Of several candidates, the first. */
export function outputMessages(span: Span): Message[] {
  if (span.error !== undefined) throw loggedError(span.error);
  const given = unpacked(span, span.content?.output, "the model's reply");
  const [first] = listOf(given);
  if (!isObject(first)) return readMessages(given, "assistant");
  if (first.error_code != null && first.content == null)
    throw loggedError(first.error_message ?? first.error_code);
  const reason = first.finish_reason || undefined;
  if (reason === "error") throw loggedError(reason);
  // Candidates each have a reason. Without one, the messages are the items of one reply.
  const reply = reason && listOf(given).every((item) => isObject(item) && item.finish_reason) ? first : given;
  // ADK wraps Gemini's message.
  const messages = readMessages(isObject(first.content) && !first.role ? first.content : reply, "assistant");
  return finished(messages, reason);
}

function unpacked(span: Span, value: unknown, what: string): unknown {
  if (span.isCut)
    throw new RowFailure(
      "trace_incomplete",
      "the SDK dropped attributes of the model call; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
    );
  const given = typeof value === "string" && /^\s*[[{]/.test(value) ? parse(value) : value;
  if (isHidden(given)) throw notCaptured(span, what);
  return given;
}

function isList(text: string): boolean {
  return /^\s*\[\s*[{"\]]/.test(text);
}

function parse(text: string): unknown {
  const value = parseOrUndefined(text, parseExact);
  if (value !== undefined) return value;
  throw new RowFailure(
    "trace_incomplete",
    "the messages are not valid JSON; if they were cut, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
  );
}

function requestOf(request: Cells): Cells {
  const messages = request.messages ?? request.contents ?? request.input ?? request.prompt;
  return messages == null ? request : { ...request, messages };
}

/** ADK shows an agent what other agents did as messages of the user's, which must not pass for the prompt. */
function isOwnMessage({ role, parts: [first, second] }: Message): boolean {
  if (role !== "user" || first?.type !== "text" || second?.type !== "text") return true;
  return !(first.text.startsWith("For context:") && /^\[[^\]]+\] /.test(second.text));
}
