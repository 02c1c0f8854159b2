/** Reads the message parts of OpenTelemetry's conventions for generative AI. */
import { MEDIA } from "../message.ts";
import { call, payloadOf, type Reader, result, text } from "./reader.ts";

export const opentelemetry: Reader = {
  parts(value) {
    const { type, id, name } = value;
    switch (type) {
      case "text":
        return text(value.content);
      case "tool_call":
        return [call(id, name, payloadOf(value, value.arguments) ?? {})];
      case "server_tool_call":
        return [call(id, name, payloadOf(value, value.server_tool_call) ?? {})];
      case "tool_call_response":
        return [result(id, name, payloadOf(value, value.response ?? value.result))];
      case "server_tool_call_response":
        return [result(id, name, payloadOf(value, value.server_tool_call_response))];
      case "blob":
      case "uri":
        return [MEDIA];
      default:
        return undefined;
    }
  },
};
