/** Converts the cells of a CSV row that stand for lists, messages or no value to what a JSON file would hold. */
import { callsIn } from "../../messages/message.ts";
import { readMessages } from "../../messages/read.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { type Cells, parseAsWritten, parseOrUndefined, parseVerbatim } from "../../util/json.ts";
import { holdsList, unpackCell, unpackList, writtenKey } from "./cell.ts";
import { CONTENT_COLUMNS } from "./chat.ts";
import { type ColumnMap, lookUp } from "./lookup.ts";
import { Row } from "./row.ts";

/** The columns in which any list or object is one. In the others it may be text that a person or a model wrote. */
export const STRUCTURED_COLUMNS: readonly string[] = [
  "history",
  "context",
  "predicted_trajectory",
  "reference_trajectory",
];
/** The reference comes last, since its reading depends on the response. */
const CONVERTED_COLUMNS = [
  ...[...CONTENT_COLUMNS].filter((column) => column !== "reference"),
  "steps",
  "conversation",
  ...STRUCTURED_COLUMNS,
  "reference",
];

const BRACKET = /^\s*[[{]/;
const NAMES_CALLS = /'(?:tool_?calls|function_?call)'\s*:/i;
const NAMES_ARGUMENTS = /'\w*(?:arg|param|input)\w*'\s*:/i;

/** What a file's first rows say about its references. One row cannot tell. */
export interface Answers {
  /** Most responses are lists, so a reference that looks like a list is one answer. */
  areLists?: boolean;
  /** No row has a response yet, so a reference that looks like a list is kept as text too. */
  areAbsent?: boolean;
  /** The references are lists as SQL engines print them: `[a, b]` or `{a,b}`. */
  hasSqlLists?: boolean;
}

/** The keys that a column may be read from, in rows that have these keys. With aliases there can be several. */
export function keysFor(column: string, keys: string[], columns: ColumnMap | undefined): string[] {
  const key = lookUp(Object.fromEntries(keys.map((name) => [name, name])), column, columns, JSON.parse);
  if (typeof key !== "string" || !keys.includes(key)) return [];
  const others = keys.filter((name) => name !== key);
  return [key, ...keysFor(column, others, columns)];
}

/** Converts only the columns that evalweir reads by name. Any other cell reaches a template as it was written. */
export class TextCells {
  readonly #columns: ColumnMap | undefined;
  readonly #answers: Answers;
  readonly #converted: { column: string; key: string; place: number }[];

  constructor(keys: string[], columns: ColumnMap | undefined, answers: Answers = {}) {
    this.#columns = columns;
    this.#answers = answers;
    this.#converted = CONVERTED_COLUMNS.flatMap((column) =>
      keysFor(column, keys, columns).map((key) => ({ column, key, place: keys.indexOf(key) })),
    );
  }

  /** False if `json` would change nothing. The cells are in the order of the keys. */
  mayChange(cells: string[]): boolean {
    return this.#converted.some(
      ({ column, place }) => BRACKET.test(cells[place]!) || (column === "reference" && cells[place] === ""),
    );
  }

  /** The converted row as JSON, with every number in a cell as it was written. */
  json(row: Cells): string {
    const [cells, verbatim] = [{ ...row }, { ...row }];
    for (const { column, key } of this.#converted) {
      const text = cells[key];
      if (typeof text !== "string") continue;
      const value = this.#valueOf(column, key, text, cells);
      if (value === text) continue;
      cells[key] = value;
      const isTexts = isTextList(value);
      verbatim[key] = value === null || isTexts ? value : unpackCell(text, parseVerbatim);
      if (column === "reference" && isTexts && this.#answers.areAbsent) verbatim[writtenKey(key)] = text;
    }
    return JSON.stringify(verbatim);
  }

  #valueOf(column: string, key: string, text: string, cells: Cells): unknown {
    const isReference = column === "reference";
    if (isReference && text === "") return null;
    const value = unpackCell(text, JSON.parse);
    if (isReference && this.#answers.hasSqlLists && !isTextList(value)) return sqlItems(text, value);
    if (value === text || STRUCTURED_COLUMNS.includes(column)) return value;
    if (isReference && isTextList(value)) return this.#isOneAnswer(key, cells) ? text : value;
    const isCalls = (isReference || column.endsWith("response")) && isPythonCalls(text, value);
    return isCalls || this.#holdsMessages(column, { ...cells, [key]: value }) ? value : text;
  }

  /** Where the answer is itself a list, one of its members is not a right answer. */
  #isOneAnswer(key: string, cells: Cells): boolean {
    if (Object.hasOwn(cells, writtenKey(key))) return false;
    const response = unlessFailed(() => new Row(cells, 0, this.#columns).get("response"));
    return this.#answers.areLists || holdsList(response);
  }

  /** Messages that cannot be read count too, so that they fail their row as they would in JSON. */
  #holdsMessages(column: string, cells: Cells): boolean {
    try {
      return new Row(cells, 0, this.#columns).chat.ownMessages(column) !== undefined;
    } catch (error) {
      if (error instanceof RowFailure) return true;
      throw error;
    }
  }
}

/** The items of a list as an SQL engine prints it. Those of `[1, 2]` are texts like any others. */
function sqlItems(text: string, value: unknown): unknown {
  if (!Array.isArray(value)) return value === text ? unpackList(text, JSON.parse) : text;
  return value.some((item) => typeof item === "object") ? text : unpackCell(text, parseAsWritten);
}

function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === "string" || item === null);
}

/** True of tool calls as pandas writes them. Calls in JSON can stay text, since they are read from any text. */
function isPythonCalls(text: string, value: unknown): boolean {
  if (parseOrUndefined(text) !== undefined) return false;
  if (NAMES_CALLS.test(text)) return true;
  const calls = unlessFailed(() => callsIn(readMessages(value, "assistant"))) ?? [];
  return calls.length > 0 && (Array.isArray(value) || NAMES_ARGUMENTS.test(text));
}
