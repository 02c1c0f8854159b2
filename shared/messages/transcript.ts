/** Renders messages as text, for a judge or a prompt template. */
import { stringifyExact } from "../util/json.ts";
import { inputOf, pairResults } from "./calls.ts";
import { hasPart, type Message, textOf, type ToolCall, type ToolResult } from "./message.ts";

/** A paragraph for each text, and for each call with its result. Thinking is left out, and media fails the row. */
export function transcript(messages: readonly Message[]): string {
  const results = pairResults(messages);
  const paired = new Set(results.values());
  const paragraphs: string[] = [];
  for (const message of messages) {
    const text = textOf(message.parts);
    if (text !== "" || (hasPart(message, "text") && !hasPart(message, "tool_call")))
      paragraphs.push(`${message.role}: ${text}`);
    for (const part of message.parts) {
      if (part.type === "tool_result" && !paired.has(part)) paragraphs.push(resultText(part, part.name));
      if (part.type !== "tool_call") continue;
      const result = results.get(part);
      paragraphs.push(result ? `${callText(part)}\n${resultText(result, part.name)}` : callText(part));
    }
  }
  return paragraphs.join("\n\n");
}

export function callText(call: ToolCall): string {
  return `assistant calls ${call.name ?? "(no name)"}: ${argumentsText(call)}`;
}

export function resultText({ content, isError }: ToolResult, name = "a tool"): string {
  return `${name} ${isError ? "fails" : "returns"}: ${textOf(content)}`;
}

/** The arguments as JSON. Malformed ones stay as the model wrote them. */
export function argumentsText(call: ToolCall): string {
  const input = inputOf(call) ?? call.arguments ?? "";
  return typeof input === "string" ? input : stringifyExact(input);
}
