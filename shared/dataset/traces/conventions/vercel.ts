/** The attributes of Vercel's AI SDK up to version 6, and of its `LegacyOpenTelemetry`. */
import { textIn } from "../attributes.ts";
import type { Convention } from "./convention.ts";

export const vercel: Convention = {
  name: "vercel",
  capture: "set recordInputs and recordOutputs to true in the AI SDK's telemetry settings",

  kindOf(attributes) {
    const operation = textIn(attributes, "ai.operationId");
    if (operation === undefined) return undefined;
    if (operation === "ai.toolCall") return "tool";
    if (/\.do(?:Generate|Stream)$/.test(operation)) return "model";
    return /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operation) ? "agent" : "other";
  },

  contentOf(attributes, kind) {
    const either = (a: string, b: string): unknown => attributes.get(`ai.${a}`) ?? attributes.get(`ai.${b}`);
    if (kind === "tool")
      return {
        input: either("toolCall.args", "toolCall.input"),
        output: either("toolCall.result", "toolCall.output"),
      };
    if (kind !== "model") return {};
    const content = either("response.text", "result.text") ?? either("response.object", "result.object");
    const calls = either("response.toolCalls", "result.toolCalls");
    const reply = {
      role: "assistant",
      content: content ?? null,
      tool_calls: calls,
      finish_reason: attributes.get("ai.response.finishReason"),
    };
    return {
      input: attributes.get("ai.prompt.messages"),
      output: (content ?? calls) === undefined ? undefined : [reply],
    };
  },
};
