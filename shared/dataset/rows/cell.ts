/** Parses lists and objects that are written as text in a cell, in JSON or in Python's notation. */
import { MAX_NESTING } from "../../util/limits.ts";
import { outline } from "../jsonl/outline.ts";

export type Parse = (text: string) => unknown;

/** A text, a constant, the end of a list or object, or a part of NumPy's `array(…, dtype=object)` or `np.str_(…)`. */
const PYTHON_TOKEN =
  /(?:(['"])((?:\\.|(?!\1)[^\\])*)(?:\1|$)|(True|False|None|nan)|([\]}])|\b(?:array|np\.\w+)\(|(?:,\s*dtype=[^()]{1,20})?\))(\s+(?=[[{'"]|None|array\())?/gs;
/** An item of a list as SQL engines print it, quoted only where it must be. */
const SQL_ITEM = /\s*(?!\s)(?:(['"])((?:\\.|(?!\1)[^\\])*)\1|([^,[\]{}]+))(?:,|$)/gsy;
const PYTHON_ESCAPE = /\\(x\p{AHex}{2}|u\p{AHex}{4}|U\p{AHex}{8}|.)/gsu;
const PYTHON_WORDS: Record<string, string> = { True: "true", False: "false", None: "null", nan: "null" };
const PYTHON_CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Any value that is not such a text is returned unchanged. */
export function unpackCell(value: unknown, parse: Parse): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value) || !/[\]}]$/.test(value.trimEnd())) return value;
  for (const toJson of [String, pythonToJson]) {
    try {
      const json = toJson(value);
      if (outline(json).depth <= MAX_NESTING) return parse(json);
    } catch {
      // Ordinary text can start with a bracket too.
    }
  }
  return value;
}

/**
 * Like `unpackCell`, for a cell that is known to hold a list. So it also reads DuckDB's and Spark's `[a, b]` and
 * PostgreSQL's `{a,b}`, which could otherwise be plain text.
 */
export function unpackList(value: unknown, parse: Parse): unknown {
  const unpacked = unpackCell(value, parse);
  const body = isBracketed(unpacked) && (unpacked as string).trim().slice(1, -1);
  if (!body) return unpacked;
  const items = [...body.matchAll(SQL_ITEM)];
  if (items.reduce((length, [item]) => length + item.length, 0) < body.length) return value;
  return items.map(([, , quoted, bare = ""]) => {
    if (quoted !== undefined) return quoted.replace(/\\(.)/gs, "$1");
    return bare.trim() === "NULL" ? null : bare.trim();
  });
}

/** Whether a text contains a list of strings, or an empty list. */
export function holdsList(value: unknown): boolean {
  return typeof value === "string" && /\[\s*["'\]]/.test(value);
}

/** Whether a value is a text that is all in brackets or braces. */
export function isBracketed(value: unknown): boolean {
  return typeof value === "string" && /^(?:\[.*\]|\{.*\})$/s.test(value.trim());
}

/** The column that keeps a CSV cell as it was written, beside the list that was read from it. */
export function writtenKey(key: string): string {
  return `${key}/as_written`;
}

function pythonToJson(literal: string): string {
  return literal.replace(PYTHON_TOKEN, (_token, _quote, body?: string, word = "", end = "", gap?: string) => {
    const json =
      body === undefined
        ? (PYTHON_WORDS[word] ?? end)
        : JSON.stringify(body.replace(PYTHON_ESCAPE, unescape));
    // NumPy prints an array with no commas between its items.
    return gap ? `${json},` : json;
  });
}

function unescape(_escape: string, name: string): string {
  if (name.length > 2) return String.fromCodePoint(Number.parseInt(name.slice(1), 16));
  return PYTHON_CONTROLS[name] ?? name;
}
