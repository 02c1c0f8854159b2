/** Renders a column's value as text for a prompt. */
import { mediaFailureIn, readTurn } from "../../messages/turns.ts";
import { isObject, parseExact, stringifyExact } from "../../util/json.ts";
import { unpackCell } from "./cell.ts";
import type { Row } from "./row.ts";

/** In a CSV file, these columns are parsed if they look like lists. Any other cell is shown as it was written. */
const LIST_COLUMNS = new Set(["history", "context"]);

/** Text stays as it is; turns and passages are laid out without JSON's escapes; all else is JSON. */
export function columnAsText(row: Row, column: string): string {
  const cell = row.exact(column);
  const value = row.origin?.textCells && LIST_COLUMNS.has(column) ? unpackCell(cell, parseExact) : cell;
  if (typeof value !== "object") return row.text(column);
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return numbered(value);
  const lines = asTurns(value)?.map(({ role, text }) => `${role}: ${text}`);
  return lines?.join("\n\n") ?? stringifyExact(value);
}

export function numbered(texts: readonly string[]): string {
  return texts.map((text, place) => `[${place + 1}] ${text}`).join("\n\n");
}

/** The value as a conversation, if it is a list of messages. */
export function asTurns(value: unknown): { role: string; text: string }[] | undefined {
  if (!Array.isArray(value) || !value.every(isMessage)) return undefined;
  const turns = value.map(readTurn);
  const failure = mediaFailureIn(turns);
  if (failure) throw failure;
  return turns.map(({ role, content, tool_calls }) => ({
    role,
    text: tool_calls ? `${content}\n${stringifyExact({ tool_calls })}`.trimStart() : content,
  }));
}

function isMessage(item: unknown): boolean {
  return isObject(item) && "role" in item && ("content" in item || "parts" in item || "tool_calls" in item);
}
