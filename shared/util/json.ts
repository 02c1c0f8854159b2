/** Parses and writes JSON without losing the digits of large or exactly written numbers. */

export type Cells = Record<string, unknown>;

const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };

/** True of a number that `parseVerbatim` read. */
export const isRawJSON = (JSON as unknown as { isRawJSON: (value: unknown) => boolean }).isRawJSON;

export function isObject(value: unknown): value is Cells {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parseNumbersWith(text: string, read: (digits: string, value: number) => unknown): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    typeof value === "number" && context ? read(context.source, value) : value,
  );
}

/** False if `JSON.parse` is sure to keep every digit of the text's integers. */
export function hasLongNumber(text: string): boolean {
  return /\d{16}/.test(text);
}

/** Whether a parsed value holds a number beyond 2^53, whose last digits may have been lost. */
export function hasUnsafeNumber(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return false;
  return (Array.isArray(value) ? value : Object.values(value)).some(hasUnsafeNumber);
}

/** Like `JSON.parse`, but an integer beyond 2^53 becomes a bigint. */
export function parseExact(text: string): unknown {
  // Parsing with a reviver takes five times as long, and most long runs of digits are in a text or a fraction.
  const plain: unknown = JSON.parse(text);
  if (!hasLongNumber(text) || !hasUnsafeNumber(plain)) return plain;
  return parseNumbersWith(text, (digits, value) =>
    // Making a bigint takes more than linear time, and no id has a thousand digits.
    !Number.isSafeInteger(value) && /^-?\d{16,1000}$/.test(digits) ? BigInt(digits) : value,
  );
}

/** Each number becomes the text that it was written as. */
export function parseAsWritten(text: string): unknown {
  return parseNumbersWith(text, (digits) => digits);
}

/** Each number becomes a token that `JSON.stringify` writes back unchanged. */
export function parseVerbatim(text: string): unknown {
  return parseNumbersWith(text, (digits) => rawJSON(digits));
}

/** Like `JSON.stringify`, but writes a bigint as its digits, a map as an object and a set as a list. */
export function stringifyExact(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item !== "object") return typeof item === "bigint" ? rawJSON(String(item)) : item;
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  });
}

/** Rules out most prose by its first character, because a failed parse costs as much as scoring a row. */
const STARTS_AS_JSON = /^\s*(?:[{["\d-]|true|false|null)/;

/** The value of a JSON text, or undefined if it is not JSON. */
export function parseOrUndefined(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  if (!STARTS_AS_JSON.test(text)) return undefined;
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export function holdsBigint(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(holdsBigint)
    : typeof value === "bigint";
}
