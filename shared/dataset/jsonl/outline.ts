/** Scans JSON text for what `JSON.parse` does not report: depth, repeated keys and the form of numbers. */

export interface Outline {
  depth: number;
  /** The number of keys at all levels, including repeated ones. */
  keys: number;
  /** False if some number may not print as it was written. */
  plainNumbers: boolean;
  /** True if it may hold `NaN` or `Infinity`. */
  nonFinite: boolean;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const CAPITAL_I = 0x49;
const CAPITAL_N = 0x4e;
const LETTER_E = 0x65;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
/** Setting this bit turns `E` into `e`, and square brackets into braces. */
const CASE_BIT = 0x20;
const SAFE_DIGITS = 15;

/** Skips over strings, so it costs little compared with parsing. */
export function outline(text: string): Outline {
  let depth = 0;
  let level = 0;
  let keys = 0;
  let digits = 0;
  let plainNumbers = true;
  let nonFinite = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= ZERO && code <= NINE) {
      if (++digits > SAFE_DIGITS) plainNumbers = false;
      continue;
    }
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COLON) keys++;
    else if ((code | CASE_BIT) === OPEN_BRACE) depth = Math.max(depth, ++level);
    else if ((code | CASE_BIT) === CLOSE_BRACE) level--;
    else if (code === CAPITAL_N || code === CAPITAL_I) nonFinite = true;
    else if (code === MINUS || code === POINT || (digits > 0 && (code | CASE_BIT) === LETTER_E)) {
      plainNumbers = false;
    }
    digits = 0;
  }
  return { depth, keys, plainNumbers, nonFinite };
}

/** Replaces `NaN` and `Infinity` with null. Python writes them for missing values, but JSON lacks them. */
export function nullForNonFinite(text: string): string {
  const token = /"|-?Infinity|NaN/g;
  let result = "";
  let copied = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = closingQuote(text, match.index) + 1;
    } else {
      result += `${text.slice(copied, match.index)}null`;
      copied = token.lastIndex;
    }
  }
  return result + text.slice(copied);
}

/** Where the JSON string that opens at `opening` ends; the text's length if it never does. */
export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}
