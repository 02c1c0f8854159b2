/** Renders a column's value as text for a prompt. */
import { inputOf } from "../../messages/calls.ts";
import { holdsMedia } from "../../messages/media.ts";
import { callsIn, type Message, notText, textOf } from "../../messages/message.ts";
import { roleOf } from "../../messages/readers/chat.ts";
import { transcript } from "../../messages/transcript.ts";
import { RowFailure } from "../../util/errors.ts";
import { isObject, stringifyExact } from "../../util/json.ts";
import { CONTENT_COLUMNS } from "./chat.ts";
import type { Row } from "./row.ts";

/** Text stays as it is; messages and passages are laid out without JSON's escapes; all else is JSON. */
export function columnAsText(row: Row, column: string): string {
  const value = row.exact(column);
  if (typeof value === "object") {
    // A trajectory that is taken from a log is only its calls.
    const read = (): Message[] | undefined =>
      column === "predicted_trajectory" ? row.chat.ownMessages(column) : row.messages(column);
    const text = dialogue(value) ?? messagesAsText(column, read());
    if (text !== undefined) return text;
  }
  if (holdsMedia(value)) throw notText(column);
  if (typeof value !== "object") return row.text(column);
  const isTexts = Array.isArray(value) && value.every((item) => typeof item === "string");
  if (isTexts && value.length === 0 && column === "prompt")
    throw new RowFailure("missing_column", "prompt is an empty list");
  // An answer that is an empty list is shown as one, and not as no text.
  return isTexts && (value.length > 0 || !column.endsWith("response"))
    ? numbered(value)
    : stringifyExact(value);
}

export function numbered(texts: readonly string[]): string {
  return texts.map((text, place) => `[${place + 1}] ${text}`).join("\n\n");
}

function messagesAsText(column: string, messages: Message[] | undefined): string | undefined {
  if (!messages || !CONTENT_COLUMNS.has(column)) return messages && transcript(messages);
  // An answer that is no text is tool calls, which are shown in Vertex AI's shape.
  const answer = messages.slice(-1);
  const calls = callsIn(answer).map((call) => ({
    name: call.name,
    arguments: inputOf(call) ?? call.arguments,
  }));
  return stringifyExact({ content: textOf(answer[0]!.parts), tool_calls: calls });
}

/** Plain turns whose speakers have names of their own, such as `customer`. A judge can read these as they are. */
function dialogue(value: unknown): string | undefined {
  if (!Array.isArray(value) || !value.every(isPlainTurn) || value.every(({ role }) => roleOf(role)))
    return undefined;
  return value.map(({ role, content }) => `${roleOf(role) ?? role.toLowerCase()}: ${content}`).join("\n\n");
}

function isPlainTurn(item: unknown): item is { role: string; content: string } {
  return (
    isObject(item) &&
    typeof item.role === "string" &&
    typeof item.content === "string" &&
    item.tool_calls == null
  );
}
