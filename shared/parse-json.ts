/** A failed parse costs as much as scoring a row, and most prose is told by its first letter. */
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
