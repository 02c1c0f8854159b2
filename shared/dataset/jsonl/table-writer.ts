/** Writes one batch's part of the result table. */
import { RowFailure } from "../../util/errors.ts";
import { type Cells, parseVerbatim, stringifyExact } from "../../util/json.ts";
import type { Row } from "../rows/row.ts";
import { LINE_FEED } from "./lines.ts";

const COMMA = 0x2c;
const CLOSE_BRACE = 0x7d;
/** The most bytes that one UTF-16 unit takes in UTF-8. */
const BYTES_PER_UNIT = 3;

/** A metric's outcome, as far as it names columns. */
interface Detailed {
  status: string;
  details?: object;
}

/** Joined in order, the parts form the body of a JSON array with one row on each line. */
export class TableWriter {
  readonly #scorePrefixes: string[];
  /** `,"NAME/score":`, padded for `copyWords`. */
  readonly #scoreKeys: { bytes: DataView; length: number }[];
  readonly #metricColumns: readonly string[];
  #buffer: Buffer;
  #view: DataView;
  #outcomes: readonly Detailed[] = [];
  #isEmpty = true;
  #length = 0;

  /** `metricColumns` are what metrics write behind `NAME/`. They are dropped from the input, as an earlier run's. */
  constructor(expectedBytes: number, metricNames: readonly string[], metricColumns: readonly string[]) {
    this.#metricColumns = metricColumns;
    this.#buffer = Buffer.allocUnsafeSlow(Math.ceil(expectedBytes));
    this.#view = new DataView(this.#buffer.buffer);
    this.#scorePrefixes = metricNames.map((name) => `${name}/`);
    this.#scoreKeys = metricNames.map((name) => {
      const padded = new TextEncoder().encode(`,${JSON.stringify(`${name}/score`)}:   `);
      return { bytes: new DataView(padded.buffer), length: padded.length - 3 };
    });
  }

  /** In bytes. */
  get length(): number {
    return this.#length;
  }

  /** Writes the row's own cells and added columns. Its scores follow, with each metric's `details`, and then `endRow`. */
  beginRow(row: Row, outcomes: readonly Detailed[] = []): void {
    this.#outcomes = outcomes;
    if (row.index > 0) this.#byte(COMMA);
    this.#byte(LINE_FEED);
    this.#isEmpty = !this.#openRow(row);
    if (row.added) this.members(this.#addedMembers(row.added));
  }

  /** Appends members, given as JSON text with a comma before each, such as `,"tone/score":1`. */
  members(json: string): void {
    this.#text(this.#isEmpty ? json.slice(1) : json);
    this.#isEmpty &&= json === "";
  }

  /** Writes `NAME/score` for the metric at that index. */
  score(metric: number, value: number): void {
    const { bytes, length } = this.#scoreKeys[metric]!;
    const skipped = this.#isEmpty ? 1 : 0;
    this.#reserve(length + MAX_DIGITS);
    copyWords(bytes, skipped, this.#view, this.#length, length - skipped);
    this.#length += length - skipped;
    this.#length += writeDigits(this.#view, this.#length, value);
    this.#isEmpty = false;
  }

  endRow(): void {
    this.#byte(CLOSE_BRACE);
  }

  finish(): Uint8Array {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Writes the row's own object without its closing brace, and tells whether it has any member. */
  #openRow(row: Row): boolean {
    const { origin, names } = row;
    if (origin?.data && !names.some((key) => this.#isReplaced(key, row))) {
      this.#reserve(origin.end - origin.start);
      this.#length += origin.data.copy(this.#buffer, this.#length, origin.start, origin.end - 1);
      return names.length > 0;
    }
    const cells = origin ? (parseVerbatim(origin.json) as Cells) : row.cells;
    const kept = Object.fromEntries(Object.entries(cells).filter(([key]) => !this.#isReplaced(key, row)));
    const json = stringifyExact(kept);
    this.#text(json.slice(0, -1));
    return json !== "{}";
  }

  #addedMembers(added: ReadonlyMap<string, unknown>): string {
    let members = "";
    for (const [column, value] of added) {
      if (this.#isScore(column)) continue;
      const json = value instanceof RowFailure ? undefined : stringifyExact(value);
      members += `,${JSON.stringify(column)}:${json ?? "null"}`;
    }
    return members;
  }

  #isReplaced(key: string, row: Row): boolean {
    return this.#isScore(key) || row.added?.has(key) === true;
  }

  #isScore(key: string): boolean {
    if (!key.includes("/")) return false;
    return this.#scorePrefixes.some((prefix, metric) => {
      if (!key.startsWith(prefix)) return false;
      const column = key.slice(prefix.length);
      return (
        this.#metricColumns.includes(column) || Object.hasOwn(this.#outcomes[metric]?.details ?? {}, column)
      );
    });
  }

  #byte(byte: number): void {
    this.#reserve(1);
    this.#buffer[this.#length++] = byte;
  }

  #text(text: string): void {
    this.#reserve(text.length * BYTES_PER_UNIT);
    this.#length += this.#buffer.write(text, this.#length);
  }

  #reserve(bytes: number): void {
    if (this.#length + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.#length + bytes, 2 * this.#buffer.length));
    this.#buffer.copy(larger, 0, 0, this.#length);
    this.#buffer = larger;
    this.#view = new DataView(larger.buffer);
  }
}

/** The most characters in a printed number, `-0.0000012345678901234567`, rounded up to a multiple of four. */
const MAX_DIGITS = 28;
const SLOT_BYTES = MAX_DIGITS + 4;
const SLOT_BITS = 13;

const number = new Float64Array(1);
const halves = new Int32Array(number.buffer);
const cached = new Float64Array(1 << SLOT_BITS).fill(NaN);
const slots = new DataView(new ArrayBuffer(SLOT_BYTES << SLOT_BITS));

/**
 * Writes a finite number as JSON and returns its length; up to `MAX_DIGITS` bytes are overwritten. The digits are
 * cached, because printing a double costs as much as a ROUGE score, and most scores are ratios that recur.
 */
function writeDigits(target: DataView, at: number, value: number): number {
  number[0] = value;
  const slot = Math.imul(halves[0]! ^ halves[1]!, 0x9e3779b1) >>> (32 - SLOT_BITS);
  const from = slot * SLOT_BYTES;
  if (cached[slot] !== value) {
    const text = String(value);
    for (let i = 0; i < text.length; i++) slots.setUint8(from + i, text.charCodeAt(i));
    slots.setUint8(from + MAX_DIGITS, text.length);
    cached[slot] = value;
  }
  const length = slots.getUint8(from + MAX_DIGITS);
  copyWords(slots, from, target, at, length);
  return length;
}

/** Copies four bytes at a time, so up to three more than `length`. For a few bytes this beats a native call. */
function copyWords(source: DataView, from: number, target: DataView, at: number, length: number): void {
  for (let i = 0; i < length; i += 4) target.setInt32(at + i, source.getInt32(from + i, true), true);
}
