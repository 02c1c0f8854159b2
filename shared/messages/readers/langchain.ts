/** Reads LangChain's messages, in Python's and JavaScript's three ways of saving them, and its own content blocks. */
import { type Cells, isObject } from "../../util/json.ts";
import type { Message, Role } from "../message.ts";
import { readMessage, roleOf } from "./chat.ts";
import { call, listOf, payloadOf, type Read, type Reader, result, text } from "./reader.ts";

export const langchain: Reader = {
  messages(value, read) {
    const { type, kwargs, data } = value;
    if (typeof type !== "string") return undefined;
    const isSerialized = type === "constructor" && isObject(kwargs);
    const kind = isSerialized ? String(listOf(value.id).at(-1)) : type;
    const fields = isSerialized ? kwargs : isObject(data) ? data : value;
    const name =
      kind.endsWith("Message") || kind.endsWith("Chunk") ? kind.replace(/Message(Chunk)?$/, "") : kind;
    const role = roleOf(/^(?:chat|generic)$/i.test(name) ? fields.role : name);
    if (!role || (!isSerialized && (fields.content ?? fields.content_blocks ?? fields.tool_calls) == null))
      return undefined;
    return [messageOf(fields, role, read)];
  },

  parts(value, read) {
    switch (value.type) {
      case "tool_call":
      case "server_tool_call":
      case "invalid_tool_call":
        return value.args == null ? undefined : [call(value.id, value.name, value.args)];
      case "server_tool_result":
        return [
          result(value.tool_call_id, undefined, payloadOf(value, value.output), value.status === "error"),
        ];
      case "text-plain":
        return text(value.text);
      case "non_standard":
        return isObject(value.value) ? read.parts(value.value) : undefined;
      default:
        return undefined;
    }
  },
};

/** `additional_kwargs` holds the provider's own fields: its thinking, a refusal, or calls that were not parsed. */
function messageOf(
  { additional_kwargs, invalid_tool_calls, content_blocks, ...fields }: Cells,
  role: Role,
  read: Read,
): Message {
  const extra = isObject(additional_kwargs) ? additional_kwargs : {};
  const invalid = listOf(invalid_tool_calls).map((item) =>
    isObject(item) ? { ...item, type: null, error: null } : item,
  );
  const calls = [...listOf(fields.tool_calls), ...invalid];
  const { function_call, refusal, audio, reasoning_content } = extra;
  const tool_calls = calls.length > 0 ? calls : extra.tool_calls;
  const content = content_blocks ?? fields.content;
  return readMessage(
    { function_call, refusal, audio, reasoning_content, ...fields, content, tool_calls },
    role,
    read,
  );
}
