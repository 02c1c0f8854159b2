/** The table of dataset formats, and the detection of a file's format. */
import { wrappedListAt } from "./json-wrapper.ts";
import type { Input } from "./source.ts";

/** Writes JSONL. Where it can, it pads with blank lines so that each row keeps its line number. */
type Convert = (input: Input) => AsyncIterable<Uint8Array>;

interface Format {
  extensions: string[];
  /** Recognizes the format by its first bytes, whatever the file is called. */
  starts?: RegExp;
  load(): Promise<{ convert: Convert }>;
}

const NOT_ONE_ROW_A_LINE = [
  // A list, unless it fills one line and more JSON follows: that is a bad first line of JSONL.
  /\[(?![^\n]*\][ \t\r]*\n\s*[[{])\s*(?:[{\]]|$)/,
  // An object that is spread over lines.
  /\{(?:[ \t\r]*\n|[^\n]*\n[ \t]+")/,
  // An object followed by a comma, or by a carriage return alone.
  /\{[^\n]*\}[ \t]*(?:,[ \t\r]*\n|\r+[{ ])/,
];
const JSON_START = new RegExp(`^\\s*(?:${NOT_ONE_ROW_A_LINE.map((start) => start.source).join("|")})`);

export const JSONL: Format = {
  extensions: ["jsonl", "ndjson", "jsonlines"],
  starts: /^\s*(?:\{\s*["}]|\[\s*\{)/,
  load: async () => ({ convert: ({ chunks }) => chunks }),
};
const JSON_DOCUMENT: Format = { extensions: ["json"], starts: JSON_START, load: () => import("./json.ts") };
const CSV: Format = { extensions: ["csv", "tsv"], load: () => import("./csv.ts") };

const FORMATS: Format[] = [
  { extensions: ["parquet"], starts: /^PAR1[^\x20-\x7e]/, load: () => import("./parquet.ts") },
  JSON_DOCUMENT,
  JSONL,
  CSV,
];

function formatByName(name: string): Format | undefined {
  const extension = /\.(\w+?)(?:\.gz|\.gzip)?$/.exec(name.toLowerCase())?.[1] ?? "";
  return FORMATS.find((format) => format.extensions.includes(extension));
}

/** The content takes precedence over the name. Undefined for a binary file in no known format. */
export function formatOf(name: string, head: string): Format | undefined {
  const known = FORMATS.find((format) => format.starts?.test(head));
  // A file that is named as JSON Lines may have a single row, or a very long first one.
  if (known === JSONL && formatByName(name) !== JSONL && wrappedListAt(head) !== undefined)
    return JSON_DOCUMENT;
  if (known) return known;
  if (head.slice(0, 64).includes("\0")) return undefined;
  return formatByName(name) ?? (/^\s*\{/.test(head) ? JSONL : CSV);
}
