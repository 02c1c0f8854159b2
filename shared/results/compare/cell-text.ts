/** Reads cells as canonical text and hashes them, so that the same row is recognized in different runs. */
import type { Row } from "../../dataset/rows/row.ts";
import type { Spec } from "../../spec/spec.ts";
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

/** Where a row keeps the prompt that it had before any template. */
export function promptColumn(row: Row, spec: Spec): string {
  return spec.prompt_template !== undefined || "original_prompt" in row.cells ? "original_prompt" : "prompt";
}

/** A 53-bit hash of the texts: two multiplicative hashes, mixed with each other at the end. */
export function hashOf(texts: string[]): number {
  let low = 0x811c9dc5;
  let high = 0x1b873593;
  for (const text of texts) {
    for (let i = 0; i <= text.length; i++) {
      // End each text with a code that no character has.
      const code = i < text.length ? text.charCodeAt(i) : 0x10000;
      low = Math.imul(low ^ code, 0x9e3779b1);
      high = Math.imul(high ^ code ^ (low >>> 15), 0x85ebca6b);
    }
  }
  return (high >>> 11) * 2 ** 32 + ((low ^ (high << 7)) >>> 0);
}

function sortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortedKeys(value[key])]));
}
