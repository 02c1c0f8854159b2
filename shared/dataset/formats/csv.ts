/** Converts CSV and TSV to JSONL. */
import { isUtf8 } from "node:buffer";
import { asBuffer } from "../../util/bytes.ts";
import type { Cells } from "../../util/json.ts";
import { MAX_CSV_COLUMNS, MAX_ROW_BYTES, MEGABYTE } from "../../util/limits.ts";
import { batchOfLines } from "../jsonl/batches.ts";
import { failureLine } from "../jsonl/lines.ts";
import { readRows } from "../jsonl/read-rows.ts";
import { type ColumnMap, STANDARD_COLUMNS } from "../rows/lookup.ts";
import { numberedHeader } from "../rows/path.ts";
import { type Answers, keysFor, TextCells } from "../rows/text-cells.ts";
import { answersIn } from "./csv-answers.ts";
import { type Dialect, dialectOf, isBlank, SAMPLE_RECORDS } from "./csv-dialect.ts";
import { type CsvRecord, RecordSplitter } from "./csv-records.ts";
import { HEAD_BYTES, type Input, type Source, unreadable } from "./source.ts";

/** The syntax of CSV and JSON is all ASCII, so each byte passes through as one character and is never decoded. */
const BYTES = "latin1";
/** Text is converted in small pieces, which the garbage collector frees cheaply. */
const PIECE_BYTES = 65_536;

const TOTAL = /^\s*(?:(?:grand |sub-?)?totals?|sum|average|mean):?\s*$/i;

/** Numbers stay text, so `007` and a 19-digit id are kept as they are. `TextCells` converts lists and messages. */
export async function* convert(input: Input): AsyncGenerator<Uint8Array> {
  const { source, chunks, head, columns } = input;
  const dialect = dialectOf(head);
  const splitter = new RecordSplitter(source, dialect);
  const table = new Table(source, dialect, columns, answersOf(input, dialect));
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      yield* table.jsonl(splitter.push(asBuffer(chunk).toString(BYTES, at, at + PIECE_BYTES)));
    }
  }
  yield* table.jsonl(splitter.finish());
}

function answersOf({ source, head, columns }: Input, dialect: Dialect): Answers {
  const records = new RecordSplitter(source, dialect).finish(head);
  // The head may end within a record.
  if (head.length >= HEAD_BYTES) records.pop();
  // Without any brackets, it only matters whether there are responses.
  if (!/[[{]/.test(head)) records.splice(SAMPLE_RECORDS);
  const data = Buffer.concat([...new Table(source, dialect, columns).jsonl(records)]);
  return answersIn([...readRows(batchOfLines(data), columns)]);
}

class Table {
  readonly #source: Source;
  readonly #dialect: Dialect;
  readonly #columns: ColumnMap | undefined;
  readonly #answers: Answers | undefined;
  #textCells: TextCells | undefined;
  /** The places of the standard columns. */
  #standard: number[] = [];
  #isFirstRow = true;
  #preamble: number;
  #header: string[] | undefined;
  /** For each column, its name as JSON with a colon. */
  #keys: string[] = [];
  /** The number of columns up to the last that has a header. */
  #named = 0;
  #outputLine = 1;

  /** Without `answers`, every cell stays text. */
  constructor(source: Source, dialect: Dialect, columns: ColumnMap | undefined, answers?: Answers) {
    this.#columns = columns;
    this.#answers = answers;
    this.#source = source;
    this.#dialect = dialect;
    this.#preamble = dialect.preamble;
  }

  *jsonl(records: CsvRecord[]): Generator<Uint8Array> {
    let output = "";
    for (const record of records) {
      output += "\n".repeat(record.line - this.#outputLine) + this.#json(record);
      this.#outputLine = record.line;
      if (output.length < 2 * PIECE_BYTES) continue;
      yield Buffer.from(output, BYTES);
      output = "";
    }
    yield Buffer.from(output, BYTES);
  }

  /** The record as a JSONL line. Empty for a header, a title or a blank record. */
  #json(record: CsvRecord): string {
    const { cells } = record;
    if (cells?.every(isBlank) || this.#preamble-- > 0) return "";
    const header = this.#header;
    if (!header) return this.#readHeader(record);
    if (record.isTooLarge)
      return this.#failed(
        record,
        "row_too_large",
        `is over the limit of ${MAX_ROW_BYTES / MEGABYTE} MB a row`,
      );
    if (!cells) {
      const fix = 'write "" inside a quoted cell, or copy the file again if it was cut short';
      return this.#failed(record, "broken_quotes", `has a stray or unclosed quote; ${fix}`);
    }
    // Files that were joined end to end repeat their header.
    if (header.length > 1 && header.every((name, at) => name === cells[at])) return "";
    // A table that was copied from Markdown ends with its code fence.
    if (header.length > 1 && cells.length === 1 && cells[0] === "```") return "";

    if (this.#dialect.trailingDelimiter && cells.length > header.length && cells.at(-1) === "") cells.pop();
    if (cells.length < this.#named || cells.length > header.length) {
      const counts = `has a cell count of ${cells.length} where the header has ${header.length}`;
      return this.#failed(
        record,
        "ragged_row",
        `${counts}; quote any cell that holds a delimiter or a line break`,
      );
    }
    const problem = this.#notDataProblem(cells);
    if (problem) return this.#failed(record, "not_data", problem);
    let members = "";
    for (const [at, cell] of cells.entries()) {
      if (cell !== "" || header[at] !== "")
        members += (members && ",") + this.#keys[at] + JSON.stringify(cell);
    }
    return this.#textCells?.mayChange(cells) ? this.#converted(`{${members}}`) : `{${members}}`;
  }

  /** A spreadsheet's totals or units would be scored as an empty response. */
  #notDataProblem(cells: string[]): string | undefined {
    const isFirst = this.#isFirstRow;
    this.#isFirstRow = false;
    // The label of the totals may stand in a standard column, if there is another to be empty.
    const isLabel = (at: number): boolean => at === 0 && this.#standard.length > 1 && TOTAL.test(cells[0]!);
    const isFilled = (at: number): boolean => !isBlank(cells[at] ?? "") && !isLabel(at);
    if (this.#standard.length === 0 || this.#standard.some(isFilled)) return undefined;
    const [label = "", ...others] = cells.filter((cell) => !isBlank(cell));
    if (TOTAL.test(label) && others.length > 0 && others.every((cell) => /\d/.test(cell)))
      return "is a row of totals; remove it";
    const isUnits = isFirst && this.#standard.length > 1 && isBlank(cells[0]!);
    return isUnits ? "has nothing to score; if it is a row of units or notes, remove it" : undefined;
  }

  #converted(line: string): string {
    const bytes = Buffer.from(line, BYTES);
    // Such a line fails when it is read.
    if (!isUtf8(bytes)) return line;
    return Buffer.from(this.#textCells!.json(JSON.parse(bytes.toString()) as Cells)).toString(BYTES);
  }

  #readHeader({ cells, text, line, isTooLarge }: CsvRecord): "" {
    if (isTooLarge)
      throw unreadable(this.#source, `the header is over ${MAX_ROW_BYTES / MEGABYTE} MB; shorten it`, line);
    if (!cells) throw unreadable(this.#source, "the header has a stray quote; remove it", line);
    if (!isUtf8(Buffer.from(text, BYTES)))
      throw unreadable(this.#source, "the header is not UTF-8; save the file as CSV UTF-8", line);
    if (cells.length > MAX_CSV_COLUMNS) {
      throw unreadable(
        this.#source,
        `the header is over the limit of ${MAX_CSV_COLUMNS} columns; remove some`,
        line,
      );
    }
    const places = Map.groupBy(cells, (name) => name);
    this.#keys = cells.map((name, at) => {
      if (name === "") return `"column ${at + 1}":`;
      return `${JSON.stringify(places.get(name)?.length === 1 ? name : numberedHeader(name, at + 1))}:`;
    });
    const names = this.#keys.map(
      (key) => JSON.parse(Buffer.from(key, BYTES).toString().slice(0, -1)) as string,
    );
    this.#textCells = this.#answers && new TextCells(names, this.#columns, this.#answers);
    this.#standard = [...STANDARD_COLUMNS, "messages"]
      .flatMap((column) => keysFor(column, names, this.#columns))
      .map((name) => names.indexOf(name));
    this.#named = cells.findLastIndex((name) => name !== "") + 1;
    this.#header = cells;
    return "";
  }

  #failed({ text, line }: CsvRecord, code: string, problem: string): string {
    const message = `line ${line} of ${this.#source.name.split(/[/\\]/).at(-1)} ${problem}`;
    return Buffer.from(failureLine(code, message, Buffer.from(text, BYTES).toString().trimEnd())).toString(
      BYTES,
    );
  }
}
