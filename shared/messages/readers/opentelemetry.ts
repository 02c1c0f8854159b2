/** Reads the message parts of OpenTelemetry's conventions for generative AI. */
import { MEDIA } from "../message.ts";
import { call, hasOnly, type Reader, result, text } from "./reader.ts";

export const opentelemetry: Reader = {
  parts(value) {
    const { type, id, name } = value;
    switch (type) {
      case "text":
        return text(value.content);
      case "tool_call":
        if (value.arguments == null && !hasOnly(value, /^(?:type|id|name)$/)) return undefined;
        return [call(id, name, value.arguments ?? {})];
      case "server_tool_call":
        return [call(id, name, value.server_tool_call ?? {})];
      case "tool_call_response":
        return [result(id, name, value.response ?? value.result)];
      case "server_tool_call_response":
        return [result(id, name, value.server_tool_call_response)];
      case "blob":
      case "uri":
        return [MEDIA];
      default:
        return undefined;
    }
  },
};
