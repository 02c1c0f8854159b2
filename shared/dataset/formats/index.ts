/** The table of dataset formats, and the detection of a file's format. */
import { survey } from "./json-lists.ts";
import { otherFileProblem } from "./other-files.ts";
import { type Input, type Reading, unreadable } from "./source.ts";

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
  /\{(?:[ \t\r]*\n|[^\n]*(?:[[{][ \t\r]*\n|,[ \t\r]*\n"|\n[ \t]+"|\n[ \t]*,))/,
  // An object followed by a comma, or by a carriage return alone.
  /\{[^\n]*\}[ \t]*(?:,[ \t\r]*\n|\r+[{ ])/,
];
const JSON_START = new RegExp(`^\\s*(?:${NOT_ONE_ROW_A_LINE.map((start) => start.source).join("|")})`);

const PYTHON_START = /^\s*(?:\[\s*)?\{\s*'[^'\n]*'\s*:(?![^]*\n\{")/;

export const JSONL: Format = {
  extensions: ["jsonl", "ndjson", "jsonlines"],
  starts: /^\s*(?:\{\s*["}]|\[\s*\{)/,
  load: async () => ({ convert: ({ chunks }) => chunks }),
};
const JSON_DOCUMENT: Format = { extensions: ["json"], starts: JSON_START, load: () => import("./json.ts") };
const CSV: Format = { extensions: ["csv", "tsv"], load: () => import("./csv.ts") };

/** A trace may be spread over several files, so `toJsonl` converts all of them at once. One among other files is refused. */
export const OTLP: Format = {
  extensions: [],
  load: async () => ({
    convert({ source }) {
      throw unreadable(source, TRACES_AMONG_ROWS);
    },
  }),
};
export const TRACES_AMONG_ROWS = "these are traces, and an earlier file holds rows; run them separately";
/** Also behind a comment or a code fence, so that the refusal can name that. */
const OTLP_START =
  /^(?:(?:#|\/\/|```).*\r?\n){0,5}\s*(?:\[\s*|(?:\{\}\s*)+)?\{\s*"resource(?:Spans|Logs|Metrics)"\s*:/;

const ADK_EVALSET: Format = { extensions: [], load: () => import("./adk-evalset.ts") };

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

/** The content takes precedence over the name. For a file in no format of ours, it says what is wrong. */
export function formatOf(name: string, head: string, { rows, columns }: Reading): Format | string {
  if (rows === undefined && OTLP_START.test(head)) return OTLP;
  if (PYTHON_START.test(head)) return "this is Python's notation, not JSON; write it with json.dumps";
  if (isEvalset(head, { rows, columns })) return ADK_EVALSET;
  const format = FORMATS.find(({ starts }) => starts?.test(head)) ?? guessFormat(name, head);
  if (format !== JSONL) return format;
  // A file that is named as JSON Lines may have a single row, or a very long first one.
  const holdsRows = rows !== undefined || (formatByName(name) !== JSONL && survey(head).obvious.length > 0);
  return holdsRows ? JSON_DOCUMENT : JSONL;
}

/** A spec that maps columns into a case's `conversation` reads each case as one row, like any other JSON. */
function isEvalset(head: string, { rows = "eval_cases", columns = {} }: Reading): boolean {
  if (!/^\s*\{[^[{]*"eval_?cases"\s*:/i.test(head) || !/^eval_?cases$/i.test(rows)) return false;
  const isMapped = Object.values(columns).some((path) => /^conversation\b/.test(path));
  return !isMapped && /"(?:eval_cases|evalCases)"/.test(head) && /"user_?content"\s*:/i.test(head);
}

function guessFormat(name: string, head: string): Format | string {
  const problem = otherFileProblem(name, head);
  if (problem) return problem;
  // Behind a table's header, a NUL is part of a cell.
  if (head.slice(0, 64).includes("\0") && !/^[^\0\n]*[,;|\t][^\0\n]*\n/.test(head.slice(0, 64))) {
    return "this is not UTF-8 text, Parquet or gzip; unpack an archive, and save a workbook as CSV UTF-8";
  }
  return formatByName(name) ?? (/^\s*\{/.test(head) ? JSONL : CSV);
}
