/** The index of one table: where its rows lie, and the fields that queries have needed. It is built on first use. */
import { setImmediate } from "node:timers/promises";
import pMap from "p-map";
import type { Row } from "../../dataset/rows/row.ts";
import { columnsOf, damagedRun, rowSpans, storedRow, wholeLines } from "../rows.ts";
import type { FieldCache } from "./cache.ts";
import { type Field, usualFields } from "./fields.ts";
import { loadField, storeFields } from "./stored-index.ts";
import type { Table } from "./table.ts";

/** The offsets of each row's first byte, and of the byte behind its last. */
const STARTS = "starts";
const ENDS = "ends";
/** Rows that lie this close are fetched by one read, of at most this size. */
const READ = { gap: 64 * 1024, bytes: 4 * 1024 * 1024, concurrency: 16 };

export class TableIndex {
  readonly table: Table;
  readonly #cache: FieldCache;

  constructor(cache: FieldCache, table: Table) {
    this.#cache = cache;
    this.table = table;
  }

  async size(): Promise<number> {
    return this.table.rows ?? (await this.starts()).length;
  }

  starts(): Promise<Float64Array> {
    return this.#cached(STARTS, () => this.#build(STARTS, []));
  }

  async values(field: Field): Promise<Float64Array> {
    const constant = field.constantIn?.(this.table);
    if (constant !== undefined) return new Float64Array(await this.size()).fill(constant);
    return this.#cached(field.key, () => this.#build(field.key, [field]));
  }

  /** A field that takes more than one row to compute, such as a rank. */
  derived(key: string, compute: () => Promise<Float64Array>): Promise<Float64Array> {
    return this.#cached(key, async () => {
      const values = await compute();
      await this.#keep(new Map([[key, values]]));
      return values;
    });
  }

  /** Values that are kept in memory only, such as a search's matches. */
  async remembered(key: string, compute: () => Promise<Float64Array>): Promise<Float64Array> {
    const values = this.#cache.get(this.#nameOf(key)) ?? (await compute());
    this.#cache.set(this.#nameOf(key), values);
    return values;
  }

  /** The JSON texts of these rows, in the order given. */
  async lines(positions: number[]): Promise<string[]> {
    const starts = await this.starts();
    const ends = await this.#cached(ENDS, () => this.#build(ENDS, []));
    const reads: { start: number; end: number; rows: number[] }[] = [];
    for (const row of positions.toSorted((a, b) => a - b)) {
      const [start, end, last] = [starts[row]!, ends[row]!, reads.at(-1)];
      if (last && start - last.end <= READ.gap && end - last.start <= READ.bytes) {
        last.end = end;
        last.rows.push(row);
      } else reads.push({ start, end, rows: [row] });
    }
    const lines = new Map<number, string>();
    const read = async ({ start, end, rows }: (typeof reads)[number]): Promise<void> => {
      const data = Buffer.concat(await Array.fromAsync(this.table.read({ start, end })));
      for (const row of rows) lines.set(row, data.toString("utf8", starts[row]! - start, ends[row]! - start));
    };
    await pMap(reads, read, { concurrency: READ.concurrency });
    return positions.map((row) => lines.get(row)!);
  }

  /** Reads every row, until `visit` returns false. Other requests are served between the chunks. */
  async scan(visit: (row: Row, start: number, end: number) => unknown): Promise<void> {
    const { table } = this;
    const columns = columnsOf(table.spec);
    let offset = 0;
    let rows = 0;
    try {
      for await (const data of wholeLines(table.read())) {
        for (const [start, end] of rowSpans(data, table.id)) {
          const row = storedRow(data.toString("utf8", start, end), rows++, columns);
          if (visit(row, offset + start, offset + end) === false) return;
        }
        offset += data.length;
        await setImmediate();
      }
    } catch (error) {
      throw error instanceof SyntaxError ? damagedRun(table.id) : error;
    }
    if (rows !== (table.rows ?? rows)) throw damagedRun(table.id);
  }

  async #cached(key: string, build: () => Promise<Float64Array>): Promise<Float64Array> {
    const name = this.#nameOf(key);
    return (
      this.#cache.get(name) ??
      this.#cache.serially(this.table.version, async () => {
        const values = this.#cache.get(name) ?? (await loadField(this.table, key)) ?? (await build());
        this.#cache.set(name, values);
        return values;
      })
    );
  }

  /** Scans for `fields`, and returns that of `key`. The first scan also finds the offsets and the usual fields. */
  async #build(key: string, fields: Field[]): Promise<Float64Array> {
    const { table } = this;
    const isFirst =
      fields.length === 0 || !(this.#cache.get(this.#nameOf(STARTS)) ?? (await loadField(table, STARTS)));
    const builders = new Map<string, FieldBuilder>();
    const add = (key: string, read: FieldBuilder["read"]): unknown =>
      builders.set(key, new FieldBuilder(read, table.rows));
    for (const field of fields) add(field.key, field.readerFor(table));
    if (isFirst) add(STARTS, (_, start) => start);
    if (isFirst) add(ENDS, (_, __, end) => end);
    let all: FieldBuilder[] = [];
    await this.scan((row, start, end) => {
      if (row.index === 0) {
        for (const field of isFirst ? usualFields(table, row) : []) add(field.key, field.readerFor(table));
        all = [...builders.values()];
      }
      for (const builder of all) builder.add(row, start, end);
    });
    const built = new Map(builders.entries().map(([key, builder]) => [key, builder.finish()]));
    await this.#keep(built);
    return built.get(key)!;
  }

  async #keep(fields: Map<string, Float64Array>): Promise<void> {
    for (const [key, values] of fields) this.#cache.set(this.#nameOf(key), values);
    await storeFields(this.table, fields);
  }

  #nameOf(key: string): string {
    return `${this.table.version} ${key}`;
  }
}

class FieldBuilder {
  readonly read: (row: Row, start: number, end: number) => number;
  #values: Float64Array;
  #length = 0;

  constructor(read: FieldBuilder["read"], rows = 0) {
    this.read = read;
    this.#values = new Float64Array(rows);
  }

  add(row: Row, start: number, end: number): void {
    if (this.#length === this.#values.length) {
      const larger = new Float64Array(2 * this.#length + 1);
      larger.set(this.#values);
      this.#values = larger;
    }
    this.#values[this.#length++] = this.read(row, start, end);
  }

  finish(): Float64Array {
    return this.#values.subarray(0, this.#length);
  }
}
