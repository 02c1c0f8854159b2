/** Parses lists and objects that are written as text in a cell, in JSON or in Python's notation. */
import { MAX_NESTING } from "../../util/limits.ts";
import { outline } from "../jsonl/outline.ts";

export type Parse = (text: string) => unknown;

const PYTHON_TOKEN = /(['"])((?:\\.|(?!\1)[^\\])*)(?:\1|$)(\s+(?=['"]))?|True|False|None|nan/gs;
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

/** Whether a text contains a list of strings, or an empty list. */
export function holdsList(value: unknown): boolean {
  return typeof value === "string" && /\[\s*["'\]]/.test(value);
}

function pythonToJson(literal: string): string {
  return literal.replace(PYTHON_TOKEN, (word, _quote, body?: string, gap?: string) => {
    if (body === undefined) return PYTHON_WORDS[word] ?? word;
    // NumPy prints an array with no commas between its items.
    return JSON.stringify(body.replace(PYTHON_ESCAPE, unescape)) + (gap ? "," : "");
  });
}

function unescape(_escape: string, name: string): string {
  if (name.length > 2) return String.fromCodePoint(Number.parseInt(name.slice(1), 16));
  return PYTHON_CONTROLS[name] ?? name;
}
