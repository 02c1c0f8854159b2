/** Reads one message of a conversation from any supported API's format. */
import { RowFailure } from "../util/errors.ts";
import { type Cells, isObject, stringifyExact } from "../util/json.ts";
import { type Call, callOf, listedCalls, listIn, UNREADABLE_CALL } from "./calls.ts";

export interface Turn {
  /** `system`, `user`, `assistant` or `tool`; any other role keeps its name. */
  role: string;
  content: string;
  tool_calls?: Call[];
  /** It held an image, audio or a file, which `content` leaves out. */
  hasMedia?: true;
}

const ROLES = new Map([
  ["model", "assistant"],
  ["ai", "assistant"],
  ["gpt", "assistant"],
  ["human", "user"],
  ["developer", "system"],
  ["function", "tool"],
]);

/** An item of the Responses API that is a call or its result, with no message around it. */
const CALL_ITEM = /^(function|custom_tool)_call(_output)?$/;
const MEDIA_TYPE = /^(input_)?(image|audio|video|file|document)(_url|_file)?$/;

export function listOf(value: unknown): unknown[] {
  if (value == null) return [];
  return Array.isArray(value) ? value : [value];
}

/** Reads an OpenAI message or Responses item, a Gemini `Content`, or a ShareGPT turn. */
export function readTurn(message: unknown): Turn {
  if (!isObject(message)) return { role: "user", content: textOf(message) };
  const isItem = typeof message.type === "string" && CALL_ITEM.test(message.type);
  const parts = isItem
    ? [message]
    : listOf(message.parts ?? message.content ?? message.refusal ?? message.value);
  const content = parts.map(textOf).join("");

  const results = parts.map(toolResultOf).filter((result) => result != null);
  if (results.length > 0 && !content) return { role: "tool", content: results.map(spellOut).join("\n") };

  const calls = callsOf(message, parts);
  if (calls.length > 0) return { role: "assistant", content, tool_calls: calls };

  const speaker = message.role ?? message.from;
  const role = typeof speaker === "string" ? speaker.toLowerCase() : "user";
  return { role: ROLES.get(role) ?? role, content, ...(parts.some(isMedia) && { hasMedia: true }) };
}

/** A failure if any turn holds media. Shown only the text, a model would answer or judge a different question. */
export function mediaFailureIn(turns: Turn[]): RowFailure | undefined {
  if (!turns.some(({ hasMedia }) => hasMedia)) return undefined;
  return new RowFailure(
    "not_text",
    "the conversation holds an image, audio or a file; only text can be evaluated",
  );
}

function isMedia(part: unknown): boolean {
  if (!isObject(part)) return false;
  if ((part.inlineData ?? part.inline_data ?? part.fileData ?? part.file_data) != null) return true;
  return typeof part.type === "string" && MEDIA_TYPE.test(part.type);
}

/** A part's text. It is empty for a model's thinking, which is not part of the answer, and for media. */
function textOf(part: unknown): string {
  if (typeof part === "string") return part;
  if (typeof part === "number" || typeof part === "bigint") return String(part);
  if (!isObject(part) || part.thought === true || part.type === "reasoning_text") return "";
  const text = part.text ?? part.refusal;
  return typeof text === "string" ? text : "";
}

function callsOf(message: Cells, parts: unknown[]): Call[] {
  const listed = listIn(message) ? (listedCalls(message) ?? [UNREADABLE_CALL]) : [];
  // An SDK's dump may show the same calls both in a list and among the parts.
  if (listed.length > 0) return listed;
  return [{ function_call: message.function_call }, ...parts].flatMap((part) => {
    const call = callOf(part);
    // A name alone does not make a part a call, since an attachment has one too.
    return call && (call.arguments !== undefined || part === message) ? call : [];
  });
}

function toolResultOf(part: unknown): unknown {
  if (!isObject(part)) return undefined;
  if (typeof part.type === "string" && /_call_output$|^tool_result$/.test(part.type))
    return part.output ?? part.content;
  return part.functionResponse ?? part.function_response;
}

function spellOut(value: unknown): string {
  return typeof value === "string" ? value : stringifyExact(value);
}
