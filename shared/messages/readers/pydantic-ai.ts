/** Reads Pydantic AI's messages, in which each part, and not the message, says who speaks. */
import { isObject } from "../../util/json.ts";
import { MEDIA, type Message, textMessage, THINKING } from "../message.ts";
import { call, finished, listOf, payloadOf, type Reader, result, text } from "./reader.ts";

const MEDIA_KIND = /^(?:(?:image|audio|video|document)-url|binary|uploaded-file)$/;

export const pydanticAi: Reader = {
  messages(value, read) {
    const { kind, parts, part_kind, content, instructions } = value;
    if (kind === "response" && Array.isArray(parts))
      return finished([{ role: "assistant", parts: read.parts(parts) }], value.finish_reason);
    if (kind === "request" && Array.isArray(parts)) {
      const system: Message[] = typeof instructions === "string" ? [textMessage("system", instructions)] : [];
      return [...system, ...read.messages(parts, "user")];
    }
    if (content == null) return undefined;
    if (part_kind === "system-prompt") return [{ role: "system", parts: read.parts(content) }];
    if (part_kind === "user-prompt") return [{ role: "user", parts: read.parts(content) }];
    return undefined;
  },

  parts(value) {
    const { tool_call_id: id, tool_name: name, content, kind } = value;
    switch (value.part_kind) {
      case "text":
        return text(content);
      case "thinking":
        return [THINKING];
      case "file":
        return [MEDIA];
      case "tool-call":
      case "builtin-tool-call":
        return [call(id, name, payloadOf(value, value.args) ?? {})];
      case "tool-return":
      case "builtin-tool-return": {
        const returned = result(
          id,
          name,
          payloadOf(value, content),
          (value.outcome ?? "success") !== "success",
        );
        return [listOf(content).some(isMedia) ? { ...returned, content: [MEDIA] } : returned];
      }
      // The framework turned down a call or an answer. That is a step of the turn, and no new prompt.
      case "retry-prompt":
      case "retry-feedback":
        return [result(id, name, content, true)];
      default:
        if (kind === "text-content") return text(content);
        return isMedia(value) ? [MEDIA] : kind === "cache-point" ? [] : undefined;
    }
  },
};

function isMedia(value: unknown): boolean {
  return isObject(value) && typeof value.kind === "string" && MEDIA_KIND.test(value.kind);
}
