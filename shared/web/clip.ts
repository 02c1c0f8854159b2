/** Shortens long texts and JSON values for a report. */
import { isObject, isRawJSON } from "../util/json.ts";

/** A list or an object keeps one member for so many characters of the limit. */
const CHARACTERS_PER_MEMBER = 20;

export function clipText(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit).toWellFormed()}… [${text.length - limit} more characters]`;
}

/** A JSON value with its long texts, lists and objects cut short, each with a mark that says by how much. */
export function clip(value: unknown, limit: number): unknown {
  if (typeof value === "string") return clipText(value, limit);
  const most = limit / CHARACTERS_PER_MEMBER;
  if (Array.isArray(value)) {
    const kept = value.slice(0, most).map((item) => clip(item, limit));
    return value.length > most ? [...kept, `… [${value.length - most} more items]`] : kept;
  }
  if (!isObject(value) || isRawJSON(value)) return value;
  const members = Object.entries(value);
  const kept = members.slice(0, most).map(([key, item]) => [key, clip(item, limit)]);
  return Object.fromEntries(
    members.length > most ? [...kept, ["…", `[${members.length - most} more keys]`]] : kept,
  );
}
