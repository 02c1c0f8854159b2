/** One row of a dataset, read by evalweir's column names whatever the file calls them. */
import type { Message } from "../../messages/message.ts";
import { RowFailure } from "../../util/errors.ts";
import { type Cells, hasLongNumber, hasUnsafeNumber, parseAsWritten, parseExact } from "../../util/json.ts";
import { remembered } from "../../util/process-state.ts";
import { isOverruled } from "./aliases.ts";
import { holdsList, isBracketed, type Parse, writtenKey } from "./cell.ts";
import { Chat, CONTENT_COLUMNS, isPlainText } from "./chat.ts";
import { type ColumnMap, lookUp, mappedName, pathOf } from "./lookup.ts";
import { columnsLine } from "./path.ts";

export type { ColumnMap };

/** A ranking's judgements: distinct ids, and the grade of each. An object or a `Map` would intern every id. */
export interface Grades {
  ids: string[];
  values: number[];
}

/** The line that a row was read from. */
export interface RowOrigin {
  line: number;
  /** The cells as strict JSON, with every number as it was written. */
  json: string;
  /** Where `json` stands in the file's bytes; `data` is undefined if the table cannot copy it from there. */
  data: Buffer | undefined;
  start: number;
  end: number;
  /** True if every number prints as it was written. */
  plainNumbers: boolean;
  failure: RowFailure | undefined;
  /** The cell `relevance`, if it was read apart from the others. It is made an object only when that is asked for. */
  grades?: Grades | undefined;
}

export class Row {
  /** The keys of `cells`. */
  readonly names: readonly string[];
  /** Its place among the dataset's rows, from 0. */
  readonly index: number;
  readonly origin: RowOrigin | undefined;
  readonly #cells: Cells;
  #unreadGrades: Grades | undefined;
  readonly #columns: ColumnMap | undefined;
  #added: Map<string, unknown> | undefined;
  #withheld: Map<string, RowFailure> | undefined;
  #found: Map<string, unknown> | undefined;
  /** The row as each parser reads it. */
  #chats: Map<Parse, Chat> | undefined;
  #hasLongNumbers: boolean | undefined;
  /** These two columns once they are known to be plain text. Nearly every metric reads them. */
  #response: string | undefined;
  #reference: string | undefined;

  constructor(cells: Cells, index = 0, columns?: ColumnMap, origin?: RowOrigin) {
    this.names = Object.keys(cells);
    this.#cells = cells;
    this.#unreadGrades = origin?.grades;
    this.index = index;
    this.origin = origin;
    this.#columns = columns;
  }

  /** The row's own columns, under the file's names. */
  get cells(): Cells {
    if (this.#unreadGrades) {
      const { ids, values } = this.#unreadGrades;
      this.#cells.relevance = Object.fromEntries(ids.map((id, i) => [id, values[i]]));
      this.#unreadGrades = undefined;
    }
    return this.#cells;
  }

  /** The column `relevance`, if it was read apart from the other cells. Otherwise use `get`. */
  get grades(): Grades | undefined {
    return this.isMapped("relevance") || this.#added?.has("relevance") ? undefined : this.#unreadGrades;
  }

  /** Its line in the file, from 1. */
  get line(): number {
    return this.origin?.line ?? this.index + 1;
  }

  /** Set when the line could not be read; every metric then fails with it. */
  get failure(): RowFailure | undefined {
    return this.origin?.failure;
  }

  /** The columns given to `set`. */
  get added(): ReadonlyMap<string, unknown> | undefined {
    return this.#added;
  }

  /** The row's log and its cells of messages, with every digit of their numbers. */
  get chat(): Chat {
    return this.#chatBy(this.#exactParser());
  }

  isMapped(column: string): boolean {
    return mappedName(column, this.#columns) !== undefined;
  }

  /**
   * The messages that a column holds or is taken from; `conversation` gives the whole log, with the response.
   * Undefined if the column is absent or holds something else. Fails the row if they cannot be read.
   */
  messages(column: string): Message[] | undefined {
    if (this.#added?.has(column)) return undefined;
    return this.chat.messages(column);
  }

  /** Whether the column is present, even if reading it would fail the row. Never throws. */
  has(column: string): boolean {
    return this.#find(column) !== undefined;
  }

  /** The file's name or path for the column. */
  pathOf(column: string): string {
    return pathOf(this.cells, column, this.#columns);
  }

  /** The failure that `get` would throw, if any. A missing column gives undefined. */
  failureIn(column: string): RowFailure | undefined {
    const value = this.#find(column);
    return value instanceof RowFailure ? value : undefined;
  }

  /** The column's JSON value, or undefined if it is absent or null. */
  get(column: string): unknown {
    const value = this.#find(column);
    if (value instanceof RowFailure) throw value;
    return value;
  }

  /** The column's JSON value; fails the row as `missing_column` without one. */
  require(column: string): unknown {
    const value = this.get(column);
    if (value === undefined) throw this.failure ?? this.#missing(column);
    return value;
  }

  /** Like `require`, with each integer beyond 2^53 as a bigint. */
  exact(column: string): unknown {
    return this.#reread(column, this.require(column), this.#exactParser());
  }

  /** The column as text. Numbers and booleans read as they were written; other values fail the row. */
  text(column: string): string {
    const value = this.#reread(column, this.require(column), parseAsWritten);
    if (!Array.isArray(value) || typeof value[0] !== "string") return asText(value, column);
    const fix = columnsLine([[column, `${this.pathOf(column)}[0]`]]);
    throw new RowFailure("wrong_type", `${column} is a list, not text; for its first item, write ${fix}`);
  }

  /** A column that holds one text or a list of them, as a list of at least one. Null members are left out. */
  texts(column: string): string[] {
    const value = this.require(column);
    if (typeof value === "string") return [value];
    const whole = column === "reference" ? this.#wholeReference() : undefined;
    if (whole !== undefined) return [whole];
    if (Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string"))
      return value;
    const items = this.#reread(column, value, parseAsWritten);
    if (!Array.isArray(items)) return [asText(items, column)];
    const texts = items.filter((item) => item != null).map((item) => asText(item, column));
    if (texts.length === 0) throw new RowFailure("missing_column", `${column} is an empty list`);
    return texts;
  }

  /** The `id` column, digit for digit. Undefined if it is absent, empty, a list or an object. Never throws. */
  id(): string | undefined {
    const column = this.#hasJobId() ? "custom_id" : "id";
    const value = this.#find(column);
    return value === undefined || value === "" || typeof value === "object" ? undefined : this.text(column);
  }

  /** Adds a column, which the table shows too. A `RowFailure` as the value fails whatever reads it. */
  set(column: string, value: unknown): void {
    (this.#added ??= new Map()).set(column, value);
    // The steps and the conversation depend on what is generated.
    this.#found = undefined;
    this.#chats = undefined;
  }

  /** Makes reading the column fail, while the table keeps the row's own cell. */
  withhold(column: string, failure: RowFailure): void {
    (this.#withheld ??= new Map()).set(column, failure);
  }

  #find(column: string): unknown {
    if (this.#withheld?.has(column)) return this.#withheld.get(column);
    if (this.#added?.has(column)) return this.#added.get(column) ?? undefined;
    const known =
      column === "response" ? this.#response : column === "reference" ? this.#reference : undefined;
    if (known !== undefined) return known;
    const cell = this.#cell(column);
    if (typeof cell === "string" && isPlainText(column, cell, this.#cells)) {
      if (column === "response") this.#response = cell;
      else if (column === "reference") this.#reference = cell;
      return cell;
    }
    if (Array.isArray(cell) ? !CONTENT_COLUMNS.has(column) : typeof cell === "number" && !Number.isNaN(cell))
      return cell;

    this.#found ??= new Map();
    if (!this.#found.has(column)) this.#found.set(column, this.#valueBy(JSON.parse, column));
    return this.#found.get(column);
  }

  /** The column's value or its failure. */
  #valueBy(parse: Parse, column: string): unknown {
    try {
      return this.#chatBy(parse).value(column);
    } catch (error) {
      if (error instanceof RowFailure) return error;
      throw error;
    }
  }

  #chatBy(parse: Parse): Chat {
    return remembered((this.#chats ??= new Map()), parse, () => {
      const { origin } = this;
      const hasLostDigits =
        parse !== JSON.parse &&
        origin?.plainNumbers === false &&
        (parse !== parseExact || hasUnsafeNumber(this.cells));
      const cells = hasLostDigits ? (parse(origin.json) as Cells) : this.cells;
      return new Chat({
        cell: (column) => lookUp(cells, column, this.#columns, parse),
        generated: (column) => this.#added?.get(column) ?? undefined,
        isMapped: (column) => this.isMapped(column),
        parse,
      });
    });
  }

  /** The plain parser is exact too, unless the line has a number of 16 digits. It saves reading the row twice. */
  #exactParser(): Parse {
    this.#hasLongNumbers ??= !this.origin || hasLongNumber(this.origin.json);
    return this.#hasLongNumbers ? parseExact : JSON.parse;
  }

  /** True for OpenAI's batch output, whose `id` is new in every job. The caller's own id is in `custom_id`. */
  #hasJobId(): boolean {
    const { id, custom_id } = this.#cells;
    const isJobs = custom_id != null && typeof id === "string" && id.startsWith("batch_req_");
    return isJobs && mappedName("id", this.#columns) === undefined;
  }

  #cell(column: string): unknown {
    const mapped = mappedName(column, this.#columns);
    if (mapped === undefined && isOverruled(this.#cells, column)) return undefined;
    const name = mapped ?? column;
    return name === "relevance" ? this.cells[name] : this.#cells[name];
  }

  #missing(column: string): RowFailure {
    const mapped = mappedName(column, this.#columns);
    return new RowFailure(
      "missing_column",
      mapped === undefined ? column : `${column} (mapped to ${mapped})`,
    );
  }

  /** Looks the column up again with a parser that keeps digits, unless no digits can have been lost. */
  #reread(column: string, value: unknown, parse: Parse): unknown {
    if (typeof value === "string" || parse === JSON.parse || this.#added?.has(column)) return value;
    // A value that is not a cell itself may come from JSON that a cell holds as text.
    if (this.origin?.plainNumbers !== false && value === this.#cell(column)) return value;
    return this.#chatBy(parse).value(column);
  }

  /** The CSV cell that a list of references was read from, if the response has turned out to be a list too. */
  #wholeReference(): string | undefined {
    const response = this.#find("response");
    if (!holdsList(response) && !isBracketed(response)) return undefined;
    const written = this.cells[writtenKey(this.pathOf("reference"))];
    return typeof written === "string" ? written : undefined;
  }
}

function asText(value: unknown, column: string): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "bigint" || typeof value === "boolean")
    return String(value);
  throw new RowFailure("wrong_type", `${column} is not text`);
}
