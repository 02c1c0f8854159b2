/** Writes messages as plain JSON that `readMessages` reads back. */
import type { Cells } from "../util/json.ts";
import { callsIn, hasPart, type Message, type Part, textOf } from "./message.ts";
import { argumentsText } from "./transcript.ts";

/** The shape is that of OpenAI's chat messages, with a call's name and arguments side by side. */
export function writeMessages(messages: readonly Message[]): Cells[] {
  const written: Cells[] = [];
  for (const message of messages) {
    const { role, parts } = message;
    if (role === "tool" && hasPart(message, "tool_result")) {
      for (const part of parts) {
        if (part.type !== "tool_result") continue;
        const status = part.isError ? "error" : undefined;
        written.push({
          role,
          tool_call_id: part.id,
          name: part.name,
          content: contentOf(part.content),
          status,
        });
      }
      continue;
    }
    const cells: Cells = { role, content: contentOf(parts) };
    if (hasPart(message, "thinking")) cells.thinking = true;
    if (hasPart(message, "tool_call"))
      cells.tool_calls = callsIn([message]).map((call) => ({
        id: call.id,
        name: call.name,
        arguments: typeof call.arguments === "string" ? call.arguments : argumentsText(call),
        freeform: call.freeform,
      }));
    written.push(cells);
  }
  return written;
}

function contentOf(parts: readonly Part[]): unknown {
  if (!parts.some(({ type }) => type === "media"))
    return parts.some(({ type }) => type === "text") ? textOf(parts) : null;
  return parts.flatMap((part): unknown[] =>
    part.type === "media" ? [{ type: "file" }] : part.type === "text" ? [part] : [],
  );
}
