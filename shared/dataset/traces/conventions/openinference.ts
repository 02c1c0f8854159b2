/** OpenInference, the convention of Arize Phoenix. */
import { type Cells, isObject, parseOrUndefined } from "../../../util/json.ts";
import { type Attributes, itemsIn, textIn, unlessEmpty } from "../attributes.ts";
import type { Document, SpanKind } from "../span.ts";
import type { Convention } from "./convention.ts";

const KINDS = new Map<unknown, SpanKind>([
  ["LLM", "model"],
  ["TOOL", "tool"],
  ["RETRIEVER", "retrieval"],
  ["RERANKER", "rerank"],
  ["GUARDRAIL", "guard"],
  ["EVALUATOR", "guard"],
  ["AGENT", "agent"],
  ["CHAIN", "agent"],
]);

export const openinference: Convention = {
  name: "openinference",
  capture:
    "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables",
  isFlattened: true,

  kindOf(attributes, name) {
    const kind = textIn(attributes, "openinference.span.kind");
    // A hand-over between agents has this kind too, but no tool runs in it. The model's call records it.
    if (kind === "TOOL" && /^handoff(?: to |$)/.test(name) && !attributes.has("tool.name")) return "other";
    if (kind) return KINDS.get(kind.toUpperCase()) ?? "other";
    // The SDK may have dropped the kind from a long conversation.
    const isModel = attributes.has("llm.model_name") || attributes.has("llm.input_messages.0.message.role");
    return isModel ? "model" : undefined;
  },

  contentOf(attributes, kind) {
    const [input, output] = [attributes.get("input.value"), attributes.get("output.value")];
    if (kind === "tool") return { input, output };
    if (kind === "retrieval") return { documents: documentsIn(attributes, "retrieval.documents", output) };
    if (kind === "rerank") return { documents: documentsIn(attributes, "reranker.output_documents", output) };
    if (kind === "agent") return { input: plainTurn("user", input), output: plainTurn("assistant", output) };
    const prompt = attributes.get("llm.prompts.0.prompt.text") ?? firstOf(attributes.get("llm.prompts"));
    const completion = attributes.get("llm.choices.0.completion.text");
    return {
      input: messagesIn(attributes, "llm.input_messages", "user") ?? turn("user", prompt) ?? input,
      output:
        messagesIn(attributes, "llm.output_messages", "assistant") ?? turn("assistant", completion) ?? output,
    };
  },
};

function firstOf(list: unknown): unknown {
  return Array.isArray(list) ? list[0] : undefined;
}

function turn(role: string, content: unknown): Cells[] | undefined {
  return typeof content === "string" ? [{ role, content }] : undefined;
}

/** A chain's input or output may be any data. Only plain text is sure to be what was said. */
function plainTurn(role: string, value: unknown): Cells[] | undefined {
  return typeof value === "string" && !/^\s*(?:[[{(<]|\w+[(=]|$)/.test(value) ? turn(role, value) : undefined;
}

function messagesIn(attributes: Attributes, prefix: string, role: string): Cells[] | undefined {
  return unlessEmpty(itemsIn(attributes, prefix).map((message) => messageOf(message, role)));
}

function messageOf(message: Attributes, role: string): Cells {
  const content = message.get("message.content");
  const read: Cells = { role: message.get("message.role") ?? role, content: content ?? null };
  if (message.size === 2 && content !== undefined) return read;
  const parts = itemsIn(message, "message.contents").flatMap(partOf);
  const calls = itemsIn(message, "message.tool_calls").map((call) => ({
    id: call.get("tool_call.id"),
    name: call.get("tool_call.function.name"),
    arguments: call.get("tool_call.function.arguments") ?? "",
  }));
  const called = message.get("message.function_call_name");
  if (called !== undefined)
    calls.push({
      id: undefined,
      name: called,
      arguments: message.get("message.function_call_arguments_json") ?? "",
    });
  if (parts.length > 0) read.content = parts;
  read.tool_calls = unlessEmpty(calls);
  read.name = message.get("message.name");
  read.tool_call_id = message.get("message.tool_call_id");
  // Anthropic's results come under the user's role.
  if (read.tool_call_id !== undefined && read.role === "user") read.role = "tool";
  return read;
}

function partOf(part: Attributes): Cells[] {
  const type = part.get("message_content.type") ?? "text";
  // A call among the contents is also among the message's calls.
  if (type === "tool_use") return [];
  return [type === "text" ? { type, text: part.get("message_content.text") } : { type }];
}

/** A search that found nothing has no numbered attributes, like one whose documents are hidden. Its output tells. */
function documentsIn(attributes: Attributes, prefix: string, output: unknown): Document[] | undefined {
  const documents = itemsIn(attributes, prefix).map((document) => ({
    id: textIn(document, "document.id"),
    text: textIn(document, "document.content"),
  }));
  if (documents.length > 0) return documents;
  const value = typeof output === "string" ? parseOrUndefined(output) : undefined;
  const found = isObject(value) ? value.documents : value;
  return Array.isArray(found) && found.length === 0 ? [] : undefined;
}
