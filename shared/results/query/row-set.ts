/** Filters, sorts and reads the rows of one or more tables as if they were one. Rows are known by their number. */
import pMap from "p-map";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import type { ProcessState } from "../../util/process-state.ts";
import { didYouMean } from "../../util/validate.ts";
import { newFieldCache } from "./cache.ts";
import { CASE, type Field, hashesOf, ID, numberField, scoreField, valueField } from "./fields.ts";
import { type Filter, filterOf, isOneOf, metricNamed } from "./filters.ts";
import { ranksOf, sortedRange } from "./order.ts";
import { search } from "./search.ts";
import { TableIndex } from "./table-index.ts";
import type { Table } from "./table.ts";

/** A row must meet all that is given, but needs only one of the ids, and one of the positions. */
export interface RowFilter {
  id?: string[];
  position?: number[];
  search?: string;
  where?: string[];
}

const PARALLEL_TABLES = 8;
/** How many rows are read for the names to suggest, and how many names a message lists. */
const NAMES = { rows: 100, listed: 20 };

const isPresent = (value: number): boolean => !Number.isNaN(value);

export class RowSet {
  readonly #indexes: TableIndex[];
  readonly metrics: string[];
  #firstRows: Promise<number[]> | undefined;

  constructor(state: ProcessState, tables: Table[]) {
    this.#indexes = tables.map((table) => new TableIndex(state.get(newFieldCache), table));
    this.metrics = [...new Set(tables.flatMap(({ metrics }) => metrics.map(({ name }) => name)))];
  }

  /** The rows that match, in the tables' order. */
  async select({ id, position, search: text, where = [] }: RowFilter = {}): Promise<Uint32Array> {
    const sliceBy = this.#indexes.flatMap(({ table }) => table.spec.slice_by ?? []);
    const filters = where.map((condition) => filterOf(condition, this.metrics, sliceBy));
    if (id?.length) filters.push({ fields: [ID], test: isOneOf(id.flatMap(hashesOf)) });
    const size = (await this.#bounds()).at(-1)!;
    if (size === 0) return new Uint32Array();

    let rows: Uint32Array = position?.length
      ? Uint32Array.from(new Set(position.filter((row) => row < size))).sort()
      : everyRow(size);
    for (const filter of filters) rows = await this.#filtered(rows, filter);
    if (!text || rows.length === 0) return rows;
    const found = await this.#joined((index) =>
      index.remembered(`search ${idOf(text)}`, () => search(index, text)),
    );
    return keepWhere(rows, (row) => found[row] === 1);
  }

  /** The rows from place `from` up to `to`. `sort` is a metric or a column, with a minus before it to descend. */
  async sorted(rows: Uint32Array, sort?: string, from = 0, to = rows.length): Promise<Uint32Array> {
    if (!sort || (await this.#bounds()).at(-1) === 0) return rows.subarray(from, to);
    return sortedRange(rows, await this.#sortKeys(sort.replace(/^-/, "")), sort.startsWith("-"), from, to);
  }

  /** A random `size` of the rows, in the tables' order. It is the same each time, and a larger one holds a smaller. */
  async sample(rows: Uint32Array, size: number): Promise<Uint32Array> {
    return size >= rows.length ? rows : sortedRange(rows, await this.values(CASE), false, 0, size).sort();
  }

  /** One number for each row. */
  values(field: Field): Promise<Float64Array> {
    return this.#joined((index) => index.values(field));
  }

  /** The JSON texts of the rows, in the order given. */
  async lines(rows: Iterable<number>): Promise<string[]> {
    const places = await this.#placesOf(rows);
    const byTable = Map.groupBy(places.keys(), (i) => places[i]!.index);
    const lines = places.map(() => "");
    const read = async ([index, wanted]: [TableIndex, number[]]): Promise<void> => {
      const texts = await index.lines(wanted.map((i) => places[i]!.position));
      wanted.forEach((at, i) => (lines[at] = texts[i]!));
    };
    await pMap(byTable, read, { concurrency: PARALLEL_TABLES });
    return lines;
  }

  /** The table that each row is in. */
  async tablesOf(rows: Iterable<number>): Promise<Table[]> {
    return (await this.#placesOf(rows)).map(({ index }) => index.table);
  }

  async #placesOf(rows: Iterable<number>): Promise<{ index: TableIndex; position: number }[]> {
    const bounds = await this.#bounds();
    let table = 0;
    return Array.from(rows, (row) => {
      while (row < bounds[table]!) table--;
      while (row >= bounds[table + 1]!) table++;
      return { index: this.#indexes[table]!, position: row - bounds[table]! };
    });
  }

  async #filtered(rows: Uint32Array, filter: Filter): Promise<Uint32Array> {
    const { column, needsNumber, isNegated = false } = filter;
    const matches = new Uint8Array((await this.#bounds()).at(-1)!);
    for (const field of filter.fields) {
      const values = await this.values(field);
      if (column !== undefined && !(needsNumber && values.some(isPresent))) {
        await this.#requireColumn(column);
        if (needsNumber) throw new Refusal("bad_request", `no row has a number in ${JSON.stringify(column)}`);
      }
      mark(matches, rows, values, filter);
    }
    return keepWhere(rows, (row) => (matches[row] === 1) !== isNegated);
  }

  async #sortKeys(column: string): Promise<Float64Array> {
    const metric = metricNamed(column, this.metrics);
    if (metric !== undefined) return this.values(scoreField(metric));
    const present = await this.#requireColumn(column);
    const [first] = await this.lines([present.findIndex(isPresent)]);
    // Most columns of numbers need no ranks.
    if (typeof (JSON.parse(first!) as Record<string, unknown>)[column] === "number") {
      const numbers = await this.values(numberField(column));
      const isExact = (value: number, row: number): boolean =>
        Math.abs(value) <= Number.MAX_SAFE_INTEGER || !isPresent(present[row]!);
      if (numbers.every(isExact)) return numbers;
    }
    const rank = (): Promise<Float64Array> => ranksOf(this.#indexes, present.length, column);
    return this.#indexes.length === 1 ? this.#indexes[0]!.derived(`rank ${column}`, rank) : rank();
  }

  /** Refuses a column that no row has, since an empty answer would hide the typo. Returns its values' hashes. */
  async #requireColumn(column: string): Promise<Float64Array> {
    const values = await this.values(column === "id" ? ID : valueField(column));
    if (values.some(isPresent)) return values;
    const names = new Set(this.metrics);
    await this.#indexes.at(-1)!.scan((row) => {
      for (const name of row.names) if (!metricNamed(name, this.metrics)) names.add(name);
      return row.index < NAMES.rows;
    });
    const listed = [...names].slice(0, NAMES.listed).join(", ");
    const outcomes = [...this.metrics, "*"].flatMap((name) => [`${name}/status`, `${name}/failure`]);
    names.delete(column);
    const near = didYouMean(column, [...names, ...outcomes.filter((name) => name !== column)]);
    throw new Refusal(
      "unknown_column",
      `no row has a value for ${JSON.stringify(column.slice(0, 200))}${near}; the rows have ${listed}`,
    );
  }

  /** The number of each table's first row, and then the number of all rows. */
  #bounds(): Promise<number[]> {
    return (this.#firstRows ??= this.#ofEach((index) => index.size()).then((sizes) => {
      let rows = 0;
      return [0, ...sizes.map((size) => (rows += size))];
    }));
  }

  async #joined(read: (index: TableIndex) => Promise<Float64Array>): Promise<Float64Array> {
    const parts = await this.#ofEach(read);
    if (parts.length === 1) return parts[0]!;
    const bounds = await this.#bounds();
    const joined = new Float64Array(bounds.at(-1)!);
    parts.forEach((part, i) => joined.set(part, bounds[i]));
    return joined;
  }

  #ofEach<T>(read: (index: TableIndex) => Promise<T>): Promise<T[]> {
    return pMap(this.#indexes, read, { concurrency: PARALLEL_TABLES });
  }
}

function everyRow(size: number): Uint32Array {
  const rows = new Uint32Array(size);
  for (let row = 0; row < size; row++) rows[row] = row;
  return rows;
}

function mark(matches: Uint8Array, rows: Uint32Array, values: Float64Array, filter: Filter): void {
  for (let i = 0; i < rows.length; i++) if (filter.test(values[rows[i]!]!)) matches[rows[i]!] = 1;
}

/** Filters in place, which is several times faster than a typed array's own `filter`. */
function keepWhere(rows: Uint32Array, test: (row: number) => boolean): Uint32Array {
  let kept = 0;
  for (let i = 0; i < rows.length; i++) if (test(rows[i]!)) rows[kept++] = rows[i]!;
  return rows.subarray(0, kept);
}
