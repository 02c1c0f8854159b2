/** A canonical text for a JSON value, by which tool calls are compared. */
import { MAX_NESTING } from "../../util/limits.ts";

/**
 * Two values have the same text exactly when they are equal: key order is ignored, 3 equals 3.0, and integers are
 * compared to the last digit. Undefined past `MAX_NESTING` levels.
 */
export function canonical(value: unknown, depth = 0): string | undefined {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number") return String(isHugeInteger(value) ? BigInt(value) : value);
  if (typeof value === "bigint" || typeof value === "boolean") return String(value);
  if (value == null) return "null";
  if (depth === MAX_NESTING) return undefined;

  const isList = Array.isArray(value);
  let text = "";
  for (const key of isList ? value.keys() : Object.keys(value).sort()) {
    const member = canonical((value as Record<string | number, unknown>)[key], depth + 1);
    if (member === undefined) return undefined;
    text += isList ? `${member},` : `${JSON.stringify(key)}:${member},`;
  }
  return isList ? `[${text}]` : `{${text}}`;
}

/** `String` would write these with an exponent, unlike the `bigint` of the same value. */
function isHugeInteger(value: number): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
