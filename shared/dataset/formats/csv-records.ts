/** Splits streamed CSV text into records. */
import Papa from "papaparse";
import { EXCERPT_LENGTH, MAX_ROW_BYTES, MEGABYTE } from "../../util/limits.ts";
import type { Dialect } from "./csv-dialect.ts";
import { type Source, unreadable } from "./source.ts";

export interface CsvRecord {
  /** Undefined if its quotes are broken, or it is too large. */
  cells: string[] | undefined;
  text: string;
  line: number;
  isTooLarge?: boolean;
}

const SMALLEST_SPAN = 64;

/** A broken quote would make a parser swallow the rows after it. Here it fails one line, and parsing restarts. */
export class RecordSplitter {
  readonly #source: Source;
  readonly #dialect: Dialect;
  #pending = "";
  #line = 1;
  #inLongLine = false;
  /** How much to parse at once. It starts small after a broken line, so that many of them stay cheap. */
  #span = SMALLEST_SPAN;

  constructor(source: Source, dialect: Dialect) {
    this.#source = source;
    this.#dialect = dialect;
  }

  push(text: string): CsvRecord[] {
    this.#append(text);
    return this.#split(false);
  }

  finish(text = ""): CsvRecord[] {
    this.#append(text + this.#dialect.newline);
    return this.#split(true);
  }

  /** Buffers the text, except for the rest of a line that is over the size limit. */
  #append(text: string): void {
    const start = this.#inLongLine ? text.indexOf(this.#dialect.newline) + 1 : 0;
    this.#inLongLine &&= start === 0;
    if (!this.#inLongLine) this.#pending += text.slice(start);
  }

  #split(ended: boolean): CsvRecord[] {
    const records: CsvRecord[] = [];
    while (ended ? this.#pending !== "" : this.#pending.length >= this.#span) {
      const before = this.#pending.length;
      const lines = this.#pending.slice(
        0,
        this.#pending.lastIndexOf(this.#dialect.newline, this.#span - 1) + 1,
      );
      if (!this.#parse(lines, records)) this.#takeBrokenLine(records);
      else if (this.#pending.length < before) this.#span = Math.min(2 * this.#span, MEGABYTE / 16);
      else if (this.#span < Math.min(before + Number(!ended), MAX_ROW_BYTES)) this.#span *= 2;
      else this.#takeEndlessRecord(records);
    }
    return records;
  }

  /** Takes the whole records at the start of `lines`; false if it stopped at a broken quote. */
  #parse(lines: string, records: CsvRecord[]): boolean {
    let taken = 0;
    let isValid = true;
    const parser = new Papa.Parser({
      delimiter: this.#dialect.delimiter,
      newline: this.#dialect.newline,
      step: ({ data, errors, meta }: Papa.ParseStepResult<string[][]>) => {
        isValid = errors.length === 0;
        if (!isValid) return parser.abort();
        records.push(this.#record(data[0], lines.slice(taken, meta.cursor)));
        taken = meta.cursor;
      },
      // The fast mode reports no position for a record.
      fastMode: false,
    });
    const unfinished = parser.parse(lines, 0, true) as Papa.ParseResult<string[]>;
    this.#pending = this.#pending.slice(taken);
    return isValid && unfinished.errors.length === 0;
  }

  /**
   * Takes one line as a broken record. In TSV, which many programs write unquoted, the quote is read as text
   * instead.
   */
  #takeBrokenLine(records: CsvRecord[]): void {
    const text = this.#pending.slice(0, this.#pending.indexOf(this.#dialect.newline) + 1);
    records.push(this.#record(this.#isTsv ? text.slice(0, -1).split("\t") : undefined, text));
    this.#pending = this.#pending.slice(text.length);
    this.#span = SMALLEST_SPAN;
  }

  #takeEndlessRecord(records: CsvRecord[]): void {
    const text = this.#pending;
    if (text.length < MAX_ROW_BYTES) return this.#takeBrokenLine(records);
    if (text.lastIndexOf(this.#dialect.newline, MAX_ROW_BYTES - 1) >= 0) {
      // These lines could be one cell or many rows, and there is no way to tell.
      const limit = `the limit of ${MAX_ROW_BYTES / MEGABYTE} MB`;
      throw unreadable(
        this.#source,
        `the row that starts here is over ${limit}; shorten it, or close its quote`,
        this.#line,
      );
    }
    records.push({
      cells: undefined,
      text: text.slice(0, EXCERPT_LENGTH),
      line: this.#line++,
      isTooLarge: true,
    });
    this.#pending = "";
    this.#span = SMALLEST_SPAN;
    this.#inLongLine = true;
    this.#append(text);
  }

  get #isTsv(): boolean {
    return this.#dialect.delimiter === "\t";
  }

  #record(cells: string[] | undefined, text: string): CsvRecord {
    const { newline, spaced } = this.#dialect;
    // Records are split at LF, so that line ends may be mixed. That leaves the CR on a last cell without quotes.
    let last = cells?.at(-1);
    if (cells && last?.endsWith("\r") && text.endsWith(last, text.length - 1)) {
      while (last.endsWith("\r")) last = last.slice(0, -1);
      cells[cells.length - 1] = last;
    }
    if (spaced) cells = cells?.map((cell, at) => (at > 0 ? withoutSpace(cell) : cell));
    const line = this.#line;
    for (let at = text.indexOf(newline); at >= 0; at = text.indexOf(newline, at + 1)) this.#line++;
    return { cells, text, line };
  }
}

/** Removes the space after a delimiter, and then any quotes that the space hid from the parser. */
function withoutSpace(cell: string): string {
  if (/^ ".*"$/s.test(cell)) return cell.slice(2, -1).replaceAll('""', '"');
  return cell.startsWith(" ") ? cell.slice(1) : cell;
}
