/** Reads cells as canonical text, so that the same row is recognized in different runs. */
import type { Row } from "./row.ts";
import { unlessFailed } from "../../util/errors.ts";
import { isObject, stringifyExact } from "../../util/json.ts";

/** A column as text that is the same however the file typed it: 7, 7.0 and "7" agree. Empty if absent. */
export function cellText(row: Row, column: string): string {
  const value = unlessFailed(() => row.get(column)) ?? "";
  // Prefer the caller's own id to one that a batch job generated.
  if (typeof value === "string") return column === "id" ? (row.id() ?? "") : value;
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
  if (!Array.isArray(value)) return stringifyExact(sortedKeys(row.exact(column)));
  const [first = ""] = value as unknown[];
  return value.length < 2 && typeof first === "string" ? first : stringifyExact(sortedKeys(value));
}

function sortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortedKeys(value[key])]));
}
