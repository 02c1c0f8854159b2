/** OpenTelemetry's conventions for generative AI: text in attributes, or in an event for each message. */
import { listOf } from "../../../messages/readers/reader.ts";
import { type Cells, isObject, parseOrUndefined } from "../../../util/json.ts";
import { type Attributes, objectsIn } from "../attributes.ts";
import type { Content, Document, SpanKind } from "../span.ts";
import type { Convention } from "./convention.ts";

const KINDS = new Map<unknown, SpanKind>([
  ["chat", "model"],
  ["chat.completions", "model"],
  ["generate_content", "model"],
  ["text_completion", "model"],
  ["execute_tool", "tool"],
  ["retrieval", "retrieval"],
  ["invoke_agent", "agent"],
  ["invoke_workflow", "agent"],
]);

export const genai: Convention = {
  name: "genai",
  capture:
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY (in older packages `true`, and export the logs too), or the framework's own setting",

  kindOf(attributes) {
    const operation = attributes.get("gen_ai.operation.name");
    if (KINDS.has(operation)) return KINDS.get(operation);
    // A provider may name its own operations, and the first versions named none.
    const hasText = attributes.has("gen_ai.input.messages") || attributes.has("gen_ai.prompt");
    const hasReply = attributes.has("gen_ai.response.finish_reasons");
    if (operation !== undefined) return hasText && hasReply ? "model" : "other";
    return hasText || hasReply || attributes.has("gen_ai.request.model") ? "model" : undefined;
  },

  contentOf(attributes, kind) {
    if (kind === "tool")
      return {
        input: attributes.get("gen_ai.tool.call.arguments"),
        output: attributes.get("gen_ai.tool.call.result"),
      };
    if (kind === "retrieval") return { documents: documentsOf(attributes.get("gen_ai.retrieval.documents")) };
    const context = attributes.get("gen_ai.prompt.variable.context");
    return {
      system: attributes.get("gen_ai.system_instructions"),
      input: attributes.get("gen_ai.input.messages") ?? attributes.get("gen_ai.prompt"),
      output: attributes.get("gen_ai.output.messages") ?? attributes.get("gen_ai.completion"),
      documents: typeof context === "string" ? [{ text: context }] : undefined,
    };
  },
};

function documentsOf(given: unknown): Document[] | undefined {
  const list = typeof given === "string" ? parseOrUndefined(given) : given;
  if (!Array.isArray(list)) return undefined;
  return objectsIn(list).map(({ id, content, text = content }) => ({
    id: typeof id === "string" || typeof id === "number" ? String(id) : undefined,
    text: typeof text === "string" ? text : undefined,
  }));
}

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const WHOLE_EVENT = /^gen_ai\.(?:client\.inference\.operation\.details|content\.(?:prompt|completion))$/;

/** The text in a log record or a span's event. Undefined if it is another event. */
export function eventContent(name: string, attributes: Attributes, given: unknown): Content | undefined {
  if (WHOLE_EVENT.test(name))
    return genai.contentOf(
      isObject(given) ? new Map([...attributes, ...Object.entries(given)]) : attributes,
      "model",
    );
  const role = MESSAGE_EVENT.exec(name)?.[1];
  if (!role && name !== "gen_ai.choice") return undefined;
  const body = bodyOf(given ?? attributes.get("gen_ai.event.content"), attributes);
  if (role) return { input: [messageOf(body, role)] };
  if (Number(body.index ?? 0) !== 0) return undefined;
  const message = isObject(body.message) ? body.message : { ...body, content: body.message ?? body.content };
  return { output: [{ ...messageOf(message, "assistant"), finish_reason: body.finish_reason }] };
}

/** A span's event has no body, so its fields are attributes, with lists as JSON text. */
function bodyOf(given: unknown, attributes: Attributes): Cells {
  const body = typeof given === "string" ? (parseOrUndefined(given) ?? given) : given;
  if (isObject(body)) return body;
  if (given != null) return { content: given };
  const unpack = (value: unknown): unknown =>
    typeof value === "string" && /^\[\s*\{/.test(value) ? (parseOrUndefined(value) ?? value) : value;
  return Object.fromEntries([...attributes].map(([key, value]) => [key, unpack(value)]));
}

function messageOf({ role, content, tool_calls, id }: Cells, named: string): Cells {
  // Google's packages put a whole Gemini message here.
  if (isObject(content) && content.parts != null)
    return { role: named === "system" ? named : (content.role ?? named), parts: listOf(content.parts) };
  return { role: role ?? named, content: content ?? null, tool_calls, tool_call_id: id };
}
