/** OpenLLMetry, Traceloop's convention: its decorators, and the numbered messages of its older releases. */
import { type Cells, isObject, parseExact, parseOrUndefined, stringifyExact } from "../../../util/json.ts";
import { type Attributes, itemsIn, unlessEmpty } from "../attributes.ts";
import type { Convention } from "./convention.ts";

export const openllmetry: Convention = {
  name: "openllmetry",
  capture: "set TRACELOOP_TRACE_CONTENT=true",
  isFlattened: true,

  kindOf(attributes) {
    const type = attributes.get("llm.request.type");
    if (type !== undefined) return type === "chat" || type === "completion" ? "model" : "other";
    const kind = attributes.get("traceloop.span.kind");
    if (kind === "tool") return "tool";
    if (attributes.has("gen_ai.operation.name")) return undefined;
    if (kind !== undefined) return "other";
    return attributes.has("gen_ai.prompt.0.role") ? "model" : undefined;
  },

  contentOf(attributes, kind) {
    if (kind === "tool")
      return {
        input: argumentsOf(attributes.get("traceloop.entity.input")),
        output: attributes.get("traceloop.entity.output"),
      };
    return {
      input: messagesIn(attributes, "prompt", "user"),
      output: messagesIn(attributes, "completion", "assistant")?.slice(0, 1),
    };
  },
};

/** The decorator records a function's positional and named arguments apart. */
function argumentsOf(input: unknown): unknown {
  const given = typeof input === "string" ? parseOrUndefined(input, parseExact) : undefined;
  if (!isObject(given)) return input;
  if (Array.isArray(given.args) && given.args.length === 0) return stringifyExact(given.kwargs ?? {});
  return isObject(given.inputs) && "input_str" in given ? stringifyExact(given.inputs) : input;
}

function messagesIn(attributes: Attributes, name: string, role: string): Cells[] | undefined {
  const items =
    unlessEmpty(itemsIn(attributes, `gen_ai.${name}`)) ?? unlessEmpty(itemsIn(attributes, `llm.${name}s`));
  return items?.map((message) => ({
    role: message.get("role") ?? role,
    content: partsOf(message.get("content") ?? message.get("user") ?? message.get("refusal") ?? null),
    tool_call_id: message.get("tool_call_id"),
    finish_reason: message.get("finish_reason"),
    tool_calls: unlessEmpty(
      itemsIn(message, "tool_calls").map((call) => ({
        id: call.get("id"),
        name: call.get("name"),
        arguments: call.get("arguments") ?? "",
      })),
    ),
  }));
}

const PART_TYPE = /^(?:text|image|image_url|tool_use|tool_result|thinking)$/;

/** Content that was a list of parts is written as JSON text. */
function partsOf(content: unknown): unknown {
  if (typeof content !== "string" || !content.startsWith("[{")) return content;
  const parts = parseOrUndefined(content);
  const isPart = (part: unknown): boolean => isObject(part) && PART_TYPE.test(String(part.type));
  return Array.isArray(parts) && parts.every(isPart) ? parts : content;
}
