/** Reads a tool call in any provider's format, for chat logs and for the tool metrics. */
import { type Cells, isObject, parseExact, parseOrUndefined } from "../util/json.ts";

/** A call in Vertex's shape. It is as the model wrote it, so the name or the arguments may be unusable. */
export interface Call {
  name: unknown;
  arguments: unknown;
  /** Set where the tool takes any value, such as plain text, and was given no object. */
  freeform?: true;
}

export const UNREADABLE_CALL: Call = { name: undefined, arguments: undefined };

/** The calls that a message lists; undefined if it has no list, or one that cannot be read. */
export function listedCalls(message: Cells): Call[] | undefined {
  const listed = listIn(message);
  const list = decoded(listed);
  if (!Array.isArray(list)) return undefined;
  const isGemini = listed !== message.tool_calls && listed !== message.toolCalls;
  return list.map((item) => callOf(isGemini ? { functionCall: item } : item) ?? UNREADABLE_CALL);
}

/** The raw value of a message's list of calls, under whichever key its provider uses. */
export function listIn(message: Cells): unknown {
  return message.tool_calls ?? message.toolCalls ?? message.functionCalls ?? message.function_calls;
}

/** Reads a message part, a Responses item or a trajectory step as a call; undefined if it is something else. */
export function callOf(value: unknown): Call | undefined {
  if (!isObject(value)) return undefined;

  const wrapped = value.functionCall ?? value.function_call;
  // Gemini leaves out the `args` of a call that has none.
  if (isObject(wrapped)) return { name: wrapped.name, arguments: wrapped.args ?? wrapped.arguments ?? {} };
  if (isObject(value.function)) return { name: value.function.name, arguments: value.function.arguments };

  const toolName = value.tool_name ?? value.toolName;
  if (toolName != null) {
    const input = value.tool_input ?? value.toolInput;
    // An input under an unknown key must not count as no input, which would make all such calls equal.
    const isMisplaced = input == null && Object.values(value).some(isObject);
    return isMisplaced ? { name: toolName, arguments: undefined } : withAnyInput(toolName, input);
  }
  if (value.type === "tool_use" || value.type === "custom_tool_call")
    return withAnyInput(value.name, value.input);
  if (isObject(value.custom)) return withAnyInput(value.custom.name, value.custom.input);

  // A chat message may have a `name` too: its author's.
  if (value.role != null || value.content != null || value.name == null) return undefined;
  const given = value.arguments ?? value.args;
  return value.freeform === true ? withAnyInput(value.name, given) : { name: value.name, arguments: given };
}

function withAnyInput(name: unknown, input: unknown): Call {
  return input == null || isObject(input)
    ? { name, arguments: input ?? {} }
    : { name, arguments: input, freeform: true };
}

/** Parses JSON that is held in a string, as in CSV cells and OpenAI's arguments. Undefined if it is not JSON. */
export function decoded(value: unknown): unknown {
  return typeof value === "string" ? parseOrUndefined(value, parseExact) : value;
}
