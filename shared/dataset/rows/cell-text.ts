/** Reads cells as canonical text, so that the same row is recognized in different runs. */
import { unlessFailed } from "../../util/errors.ts";
import { isObject, parseExact, stringifyExact } from "../../util/json.ts";
import { unpackCell } from "./cell.ts";
import type { Row } from "./row.ts";
import { STRUCTURED_COLUMNS } from "./text-cells.ts";

/** A column as text that is the same however the file typed it: 7, 7.0 and "7" agree. Empty if absent. */
export function cellText(row: Row, column: string): string {
  const cell = unlessFailed(() => row.get(column)) ?? "";
  // One result may have a list as text, and the other as a list.
  const mayBeList = column === "reference" || STRUCTURED_COLUMNS.includes(column);
  const value = mayBeList ? unpackCell(cell, parseExact) : cell;
  // Prefer the caller's own id to one that a batch job generated.
  if (typeof value === "string") return column === "id" ? (row.id() ?? "") : value;
  if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
  if (!Array.isArray(value)) return stringifyExact(sortedKeys(value === cell ? row.exact(column) : value));
  const [first = ""] = value as unknown[];
  return value.length < 2 && typeof first === "string" ? first : stringifyExact(sortedKeys(value));
}

export function sortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortedKeys(value[key])]));
}
