/** Splits the table's rows into their values as JSON text, so that exports keep every digit. */
import { closingQuote } from "../../dataset/jsonl/outline.ts";
import { Refusal } from "../../util/errors.ts";
import { damaged, type StoredResult, tableLines } from "../rows.ts";

/** A row's values by the index of their column, each as the JSON text that was written. */
type Members = (string | undefined)[];

/** BigQuery's limit; a spreadsheet's is a little higher. */
const MAX_COLUMNS = 10_000;

const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** Scans the text itself, because `JSON.parse` keeps digits only with a reviver, which is many times slower. */
export class MemberReader {
  /** The columns in order of first appearance. Any row may add one. */
  readonly columns: string[] = [];
  readonly #result: StoredResult;
  readonly #indexes = new Map<string, number>();

  constructor(result: StoredResult) {
    this.#result = result;
  }

  /** One pass over the table, a chunk of rows at a time. */
  async *rows(): AsyncGenerator<Iterable<Members>> {
    for await (const lines of tableLines(this.#result)) yield lines.values().map((line) => this.#split(line));
  }

  async forEach(visit: (row: Members) => void): Promise<void> {
    for await (const rows of this.rows()) for (const row of rows) visit(row);
  }

  indexOf(column: string): number {
    const known = this.#indexes.get(column);
    if (known !== undefined) return known;
    this.#indexes.set(column, this.columns.length);
    if (this.columns.push(column) <= MAX_COLUMNS) return this.columns.length - 1;
    throw new Refusal(
      "too_many_columns",
      `the rows have more than ${MAX_COLUMNS} columns; export them as jsonl`,
    );
  }

  #split(line: string): Members {
    const members: Members = [];
    for (let key = line.indexOf('"'); key >= 0;) {
      const keyEnd = closingQuote(line, key) + 1;
      const start = line.indexOf(":", keyEnd) + 1;
      const end = valueEnd(line, start);
      if (start === 0 || end >= line.length) throw damaged(this.#result);
      members[this.indexOf(textOf(line.slice(key, keyEnd)))] = line.slice(start, end).trim();
      key = line.indexOf('"', end);
    }
    return members;
  }
}

/** A JSON string's text, or any other value as it was written. */
export function textOf(json: string): string {
  if (json.charCodeAt(0) !== QUOTE) return json;
  return json.includes("\\") ? (JSON.parse(json) as string).toWellFormed() : json.slice(1, -1);
}

/** The index of the comma or brace that follows a member's value. */
function valueEnd(line: string, start: number): number {
  let depth = 0;
  for (let at = start; at < line.length; at++) {
    const code = line.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(line, at);
    else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++;
    else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) depth--;
    if (depth < 0 || (depth === 0 && code === COMMA)) return at;
  }
  return line.length;
}
