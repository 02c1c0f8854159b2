/** The interface of a reader, which knows one family of shapes, and the helpers that readers share. */
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject, stringifyExact } from "../../util/json.ts";
import { EXCERPT_LENGTH } from "../../util/limits.ts";
import type { Message, Part, Role, ToolCall, ToolResult } from "../message.ts";

/**
 * A method returns undefined for a value that is not its family's. Any key may be null in place of absent, as in
 * SDKs' dumps and in Parquet.
 */
export interface Reader {
  /** Reads a message, or a whole reply. `role` is for one that names none. */
  messages?: (value: Cells, read: Read, role: Role) => Message[] | undefined;
  /** Reads a part. One that says nothing, such as a cache marker, gives an empty list. */
  parts?: (value: Cells, read: Read) => Part[] | undefined;
}

/** Reads nested values in any family's shape, since frameworks pass on their providers' parts. */
export interface Read {
  /** These two take one value, a list or null, and fail the row as `unknown_shape`. */
  messages(value: unknown, role: Role): Message[];
  parts(value: unknown): Part[];
}

const MAX_KEYS_NAMED = 12;
const KIND_KEYS = new Set(["type", "role", "from", "kind", "part_kind"]);

/** The reason names the value's keys and its kind, and none of its text. */
export function unknownShape(what: string, value: unknown): RowFailure {
  const keys = Object.entries(isObject(value) ? value : {})
    .filter(([, item]) => item != null)
    .slice(0, MAX_KEYS_NAMED)
    .map(([key, item]) => (KIND_KEYS.has(key) && typeof item === "string" ? `${key}: ${item}` : key))
    .map((key) => key.slice(0, 40).toWellFormed());
  const kind = Array.isArray(value) ? "list" : value === null ? "null" : typeof value;
  const shape = isObject(value) ? `with the keys {${keys.join(", ")}}` : `that is a ${kind}`;
  return new RowFailure("unknown_shape", `no reader knows ${what} ${shape}`);
}

/** The failure for a logged call that gave no answer. Scoring it as an empty answer would hide the error. */
export function loggedError(cause: unknown): RowFailure {
  const message = isObject(cause) ? (cause.message ?? cause) : cause;
  const text = typeof message === "string" ? message : stringifyExact(message);
  return new RowFailure("logged_error", `the logged call gave no answer: ${text.slice(0, EXCERPT_LENGTH)}`);
}

/** A reply's messages. If they say nothing and the model did not choose to stop, the call failed for `reason`. */
export function finished(messages: Message[], reason: unknown): Message[] {
  const stopped = typeof reason !== "string" || /^(stop|stop_sequence|end_turn|completed)$/i.test(reason);
  const says = (part: Part): boolean => (part.type === "text" ? part.text !== "" : part.type !== "thinking");
  if (!stopped && !messages.some(({ parts }) => parts.some(says))) throw loggedError(reason);
  return messages.length > 0 ? messages : [{ role: "assistant", parts: [] }];
}

export function listOf(value: unknown): unknown[] {
  if (value == null) return [];
  return Array.isArray(value) ? value : [value];
}

/** True if every key that is not null is one of these. */
export function hasOnly(value: Cells, keys: RegExp): boolean {
  for (const key in value) if (value[key] != null && !keys.test(key)) return false;
  return true;
}

/** The keys that name a call or a result, or tell of its handling, and never hold its input or output. */
const LABEL_KEYS =
  /^(?:role|type|(?:\w+_)?kind|(?:\w*(?:_|call|use))?id|(?:tool_?|server_)?name|namespace|title|index|status|state|outcome|is_?error|timestamp|caller|dynamic|cache_control|provider\w+|\w*metadata)$/i;

/**
 * Returns `payload`, the input of a call or the output of a result. If that is absent and `holder` has a key that may
 * hold it, the row fails: all such calls would be equal, and all such results empty.
 */
export function payloadOf(holder: Cells, payload: unknown): unknown {
  if (payload == null && !hasOnly(holder, LABEL_KEYS)) throw unknownShape("a tool's call or result", holder);
  return payload;
}

/** A text part, or undefined if the value is not text. */
export function text(value: unknown): Part[] | undefined {
  return typeof value === "string" ? [{ type: "text", text: value }] : undefined;
}

/** A call of a function, whose arguments must be an object or its JSON. */
export function call(id: unknown, name: unknown, given: unknown): ToolCall {
  return { type: "tool_call", id: nameOf(id), name: nameOf(name), arguments: given };
}

/** A call of a tool that takes any value, or none. */
export function freeformCall(id: unknown, name: unknown, input: unknown): ToolCall {
  const made = call(id, name, input ?? {});
  return isObject(made.arguments) ? made : { ...made, freeform: true };
}

/** A result that is any value, which a model reads as JSON unless it is text. */
export function result(id: unknown, name: unknown, value: unknown, isError = false): ToolResult {
  const content = typeof value === "string" ? value : value == null ? "" : stringifyExact(value);
  return resultOfParts(id, name, [{ type: "text", text: content }], isError);
}

export function resultOfParts(id: unknown, name: unknown, parts: Part[], isError = false): ToolResult {
  const content = parts.map((part) => {
    if (part.type === "text" || part.type === "media") return part;
    throw unknownShape("a part of a tool's result", { type: part.type });
  });
  return { type: "tool_result", id: nameOf(id), name: nameOf(name), content, isError };
}

/** A result that is a list of typed parts, or else any value. */
export function resultOfContent(
  id: unknown,
  name: unknown,
  content: unknown,
  read: Read,
  isError = false,
): ToolResult {
  return isTypedParts(content)
    ? resultOfParts(id, name, read.parts(content), isError)
    : result(id, name, content, isError);
}

export function isTypedParts(content: unknown): boolean {
  return Array.isArray(content) && content.some((item) => isObject(item) && typeof item.type === "string");
}

function nameOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
