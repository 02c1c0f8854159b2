/** Guesses from names and values where a dataset keeps a column that it seems to lack. The guesses are only advice. */
import { distance } from "fastest-levenshtein";
import { unpackCell } from "../dataset/rows/cell.ts";
import { type Cells, isObject } from "../util/json.ts";

const EXPECTED = "expected|gold|golden|truth|target|tgt|reference|ref|ideal|correct|solution|label";
const PRODUCED =
  "output|response|resp|completion|generation|generated|prediction|predicted|pred|actual|model|reply";
const RETRIEVED = "context|ctx|passage|chunk|document|doc|evidence|retrieved|snippet";
const METADATA = "id|name|type|score|token|time|lang|language|count|length|url|path|hash|reason|is|format";

const words = (list: string): RegExp => new RegExp(`\\b(${list})s?\\b`);

/** For each column, the words that suggest it and those that rule it out. */
const NAMES = new Map([
  ["response", [words(`${PRODUCED}|hypothesis|hyp|mt|candidate`), words(`${EXPECTED}|baseline|tool|model$`)]],
  ["reference", [words(EXPECTED), words(`${RETRIEVED}|predicted|pred|tool|trajectory|human label`)]],
  ["prompt", [words("prompt|question|query|input|instruction|problem|user"), words("system|template")]],
  ["context", [words(RETRIEVED), words(EXPECTED)]],
  ["source", [words("source|src|original"), words("file")]],
]);
const IS_METADATA = words(METADATA);

/** Keys that hold an object's text, or lead to it. */
const TEXT_KEYS = ["text", "content", "page_content", "pageContent", "output", "value", "body", "message"];
const LIST_COLUMNS = new Set(["reference", "context"]);
const MAX_DEPTH = 3;

export function isTypoOf(typed: string, ours: string): boolean {
  return distance(typed, ours) <= Math.min(2, ours.length / 4);
}

/** The paths in a row that may hold the column, the likeliest first. */
export function likelyPaths(cells: Cells, column: string): string[] {
  const [suggests, excludes] = NAMES.get(column) ?? [];
  // Typos seldom change the first letter, and other words often do: `preference`, `resource`.
  const isTypo = (typed: string): boolean =>
    typed !== column && typed[0] === column[0] && isTypoOf(typed, column);
  const typos = Object.keys(cells).filter((key) => isTypo(key.toLowerCase()));
  const fits = (name: string): boolean =>
    suggests?.test(name) === true && !excludes!.test(name) && !IS_METADATA.test(name);
  return typos.length > 0
    ? typos.map((key) => textPath(cells[key], key, column) ?? key)
    : search(cells, column, fits);
}

/** The paths to an `answer`, which is the reference in some datasets and the response in others. */
export function answerPaths(cells: Cells, column: string): string[] {
  return search(cells, column, (name) => /^(final )?answers?$/.test(name));
}

/** The row's columns that hold a conversation. */
export function conversationPaths(cells: Cells): string[] {
  return Object.keys(cells).filter((key) => {
    const list = unpackCell(cells[key], JSON.parse);
    return key !== "history" && Array.isArray(list) && list.length > 0 && list.every(isMessage);
  });
}

function isMessage(value: unknown): boolean {
  return isObject(value) && ("role" in value || ("from" in value && "value" in value));
}

/** Breadth first, and never into a list, whose other items would be left out. */
function search(
  cells: Cells,
  column: string,
  fits: (name: string) => boolean,
  prefix = "",
  depth = 1,
): string[] {
  const entries = Object.entries(cells);
  const here = entries.flatMap(
    ([key, value]) => (fits(spaced(key)) && textPath(value, prefix + key, column)) || [],
  );
  if (here.length > 0 || depth === MAX_DEPTH) return here;
  return entries.flatMap(([key, cell]) => {
    const value = unpackCell(cell, JSON.parse);
    return isObject(value) ? search(value, column, fits, `${prefix}${key}.`, depth + 1) : [];
  });
}

function spaced(key: string): string {
  return key
    .replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, " ")
    .trim()
    .toLowerCase();
}

/** The path continued to where the value has its text; undefined if it has none. */
function textPath(value: unknown, path: string, column: string): string | undefined {
  if (typeof value === "string") return path;
  if (typeof value === "number")
    return column === "reference" && !/label|correct/i.test(path) ? path : undefined;
  if (Array.isArray(value)) {
    if (isMessage(value[0])) return undefined;
    if (!LIST_COLUMNS.has(column)) return textPath(value[0], `${path}[0]`, column);
    return textPath(value[0], typeof value[0] === "object" ? `${path}[*]` : path, column);
  }
  if (!isObject(value)) return undefined;
  if (isMessage(value) || "choices" in value || "candidates" in value) return path;
  const key = TEXT_KEYS.find((name) => value[name] != null);
  return key && textPath(value[key], `${path}.${key}`, column);
}
