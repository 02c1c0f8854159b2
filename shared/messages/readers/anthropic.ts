/** Reads Anthropic's replies and content blocks. */
import { isObject } from "../../util/json.ts";
import { THINKING } from "../message.ts";
import { readMessage } from "./chat.ts";
import {
  finished,
  freeformCall,
  loggedError,
  payloadOf,
  type Reader,
  result,
  resultOfParts,
  text,
} from "./reader.ts";

export const anthropic: Reader = {
  messages(value, read) {
    if ((value.type === "error" || value.type === "errored") && isObject(value.error))
      throw loggedError(value.error.error ?? value.error);
    if (value.type !== "message" || value.stop_reason == null) return undefined;
    return finished([readMessage(value, "assistant", read)], value.stop_reason);
  },

  parts(value, read) {
    const { type, content, tool_use_id: callId } = value;
    switch (type) {
      case "thinking":
      case "redacted_thinking":
        return [THINKING];
      case "tool_use":
      case "server_tool_use":
      case "mcp_tool_use":
        return [freeformCall(value.id, value.name, payloadOf(value, value.input))];
      case "tool_result":
      case "mcp_tool_result":
        return [
          resultOfParts(callId, undefined, read.parts(payloadOf(value, content)), value.is_error === true),
        ];
      case "search_result":
        return [...(text(value.title) ?? []), ...text("\n")!, ...read.parts(content), ...text("\n")!];
      default:
        // The tools that the server runs each have a result of their own type, which holds data.
        if (typeof type !== "string" || !type.endsWith("_tool_result") || callId == null) return undefined;
        return [
          result(
            callId,
            undefined,
            withoutCiphertext(payloadOf(value, content)),
            isObject(content) && "error_code" in content,
          ),
        ];
    }
  },
};

/** A search result holds its page encrypted, which would cost a judge many tokens and tell it nothing. */
function withoutCiphertext(content: unknown): unknown {
  if (!Array.isArray(content)) return content;
  return content.map((item: unknown) => (isObject(item) ? { ...item, encrypted_content: undefined } : item));
}
