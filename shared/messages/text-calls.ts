/** Reads the tool calls that an open model wrote into its text, where the server did not parse them. */
import { parseExact, parseOrUndefined } from "../util/json.ts";
import { callsIn, type ToolCall } from "./message.ts";
import { readMessages } from "./read.ts";
import { call, unknownShape } from "./readers/reader.ts";

/** Hermes' and Qwen's tags, Mistral's prefix and Llama's. */
const MARKED =
  /<tool_call>(.*?)(?:<\/tool_call>|$)|^\s*(?:\[TOOL_CALLS\]|<\|python_tag\|>)(.*?)(?:<\|eo[mt]_id\|>|$)/gs;
const HARMONY =
  /<\|channel\|>\w+ to=(?:functions\.)?([^\s<]+).*?(?:<\|message\|>(.*?))?(?:<\|call\|>|<\|end\|>|$)/gs;
/** Rules out prose at a fraction of the cost of those two. */
const MAY_BE_MARKED = /<tool_call>|<\||\[TOOL_CALLS\]/;

/** The calls between a model's marks. A marked call whose JSON is broken is a broken call. */
export function markedCalls(text: string): ToolCall[] {
  if (!MAY_BE_MARKED.test(text)) return [];
  return [
    ...[...text.matchAll(MARKED)].flatMap(([, tagged, prefixed]) => callsOfBody(tagged ?? prefixed!)),
    ...[...text.matchAll(HARMONY)].map(([, name, given]) => call(undefined, name, given)),
  ];
}

function callsOfBody(body: string): ToolCall[] {
  const value = parseOrUndefined(body, parseExact);
  if (typeof value === "object") return callsIn(readMessages({ tool_calls: value }, "assistant"));
  // Some models write XML or code here, which may well be a right call.
  if (/<function=|<arg_key>|\[ARGS\]|^\s*[\w.]+\(/.test(body)) throw unknownShape("a tool call", body);
  return [call(undefined, undefined, body)];
}
