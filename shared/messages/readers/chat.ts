/** Reads the message that most families share: a role beside text or parts, and perhaps a list of calls. */
import { type Cells, isObject, parseExact, parseOrUndefined } from "../../util/json.ts";
import { MEDIA, type Message, type Part, type Role, THINKING, type ToolCall } from "../message.ts";
import { bareCall } from "./bare-call.ts";
import {
  isTypedParts,
  listOf,
  type Read,
  type Reader,
  result,
  resultOfParts,
  unknownShape,
} from "./reader.ts";

const ROLES = new Map<string, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
  ["gpt", "assistant"],
  ["bot", "assistant"],
  ["chatbot", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["ipython", "tool"],
  ["observation", "tool"],
]);

/** The keys that may hold a message's text or parts. The first that is not empty counts. */
const BODY_KEYS = ["parts", "content", "value", "text", "message", "refusal"];
const CALL_KEYS = ["tool_calls", "toolCalls", "function_call"];
const THINKING_KEYS = new Set(["reasoning", "reasoning_content", "reasoning_details", "thinking"]);
const MEDIA_KEY = /^(?:(?:experimental_)?attachments?|images?|audio|videos?|files?)$/;
/** Any other key is metadata, unless its name says that it holds something that the model did or saw. */
const ACTION_KEY = /call|tool|function|action|step/i;
/** Beside an empty body, these may hold what the message says. */
const ANSWER_KEY = /^(?:\w+_)?(?:answer|body|completion|data|output|reply|response|result|text)s?$/i;
const KNOWN_KEYS = new Set([
  ...BODY_KEYS,
  ...CALL_KEYS,
  "role",
  "tools",
  "functions",
  "tool_choice",
  "tool_call_chunks",
  "executed_tools",
]);

export function roleOf(name: unknown): Role | undefined {
  return typeof name === "string" ? (ROLES.get(name) ?? ROLES.get(name.toLowerCase())) : undefined;
}

function hasBody(value: Cells): boolean {
  return BODY_KEYS.some((key) => key in value) || CALL_KEYS.some((key) => value[key] != null);
}

/** Also reads ShareGPT, which writes `from` and `value`. */
export const chat: Reader = {
  messages(value, read) {
    const name = value.role ?? value.from;
    if (name === "function_call" && typeof value.value === "string")
      return [{ role: "assistant", parts: listedCalls(value.value, read) }];
    const role = roleOf(name);
    if (role) return hasBody(value) ? [readMessage(value, role, read)] : undefined;
    // Ollama's reply, and the result of a request in one of Anthropic's batches.
    const { message } = value;
    return isObject(message) && roleOf(message.role) ? read.messages(message, "assistant") : undefined;
  },
};

export function readMessage(message: Cells, role: Role, read: Read): Message {
  const bodies = BODY_KEYS.map((key) => message[key]).filter((value) => value != null);
  const body = bodies.find((value) => !isEmpty(value)) ?? bodies[0];
  const beside = partsBeside(message, body);
  if (role === "tool") return { role, parts: [...toolResults(message, body, read), ...beside] };

  let parts = read.parts(body);
  const calls = listedCalls(message.tool_calls ?? message.toolCalls, read);
  if (calls.length === 0 && message.function_call != null)
    calls.push(...listedCalls({ function: message.function_call }, read));
  if (calls.length > 0) parts = [...withoutRepeats(parts, calls), ...calls];
  return { role, parts: beside.length > 0 ? [...beside, ...parts] : parts };
}

/** The calls in a list of them, which may be JSON text. */
function listedCalls(listed: unknown, read: Read): ToolCall[] {
  if (listed == null || listed === "") return [];
  const list = typeof listed === "string" ? (parseOrUndefined(listed, parseExact) ?? listed) : listed;
  return listOf(list).flatMap((item) => {
    if (!isObject(item)) throw unknownShape("a tool call", item);
    const parts = listOf(bareCall(item, true) ?? read.parts(item)) as Part[];
    if (parts[0]?.type !== "tool_call") throw unknownShape("a tool call", item);
    return parts.filter((part) => part.type === "tool_call");
  });
}

/** A framework may show a call both among the provider's parts and in its own list. */
function withoutRepeats(parts: Part[], calls: ToolCall[]): Part[] {
  if (!parts.some(({ type }) => type === "tool_call")) return parts;
  const [ids, names] = [new Set(calls.map(({ id }) => id)), new Set(calls.map(({ name }) => name))];
  const isListed = ({ id, name }: ToolCall): boolean =>
    id === undefined || ids.has(undefined) ? names.has(name) : ids.has(id);
  return parts.filter((part) => part.type !== "tool_call" || !isListed(part));
}

/** The thinking and media that a message holds under keys of their own. */
function partsBeside(message: Cells, body: unknown): Part[] {
  const parts: Part[] = [];
  for (const key in message) {
    const value = message[key];
    if (!value || KNOWN_KEYS.has(key) || (typeof value === "object" && isHollow(value))) continue;
    if (THINKING_KEYS.has(key)) parts.push(THINKING);
    else if (MEDIA_KEY.test(key)) parts.push(MEDIA);
    else if ((typeof value === "object" && ACTION_KEY.test(key)) || holdsTheBody(message, body, key))
      throw unknownShape("a message", message);
  }
  return parts;
}

function isHollow(value: object): boolean {
  return Object.values(value).every((item) => item == null);
}

function isEmpty(body: unknown): boolean {
  return body == null || body === "" || (Array.isArray(body) && body.length === 0);
}

/** Whether a key beside an empty body may be what the message says: it is a list, or is named like an answer. */
function holdsTheBody(message: Cells, body: unknown, key: string): boolean {
  if (!isEmpty(body) || CALL_KEYS.some((calls) => !isEmpty(message[calls]))) return false;
  return ANSWER_KEY.test(key) || (key !== "thinking_blocks" && Array.isArray(message[key]));
}

function toolResults(message: Cells, body: unknown, read: Read): Part[] {
  const id = message.tool_call_id ?? message.toolCallId;
  const name = message.name ?? message.tool_name;
  const isError = message.status === "error";
  if ((body == null || body !== message.parts) && !isTypedParts(body))
    return [result(id, name, body, isError)];
  const parts = read.parts(body);
  const isBare = parts.length > 0 && !parts.some(({ type }) => type === "tool_result");
  return isBare ? [resultOfParts(id, name, parts, isError)] : parts;
}
