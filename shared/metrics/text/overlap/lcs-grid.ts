/** The longest-common-subsequence tables of all pairs of lines at once, for ROUGE-Lsum. */
import { withRoom, zeroed } from "../buffers.ts";
import type { Tokens } from "../tokens/tokens.ts";
import { refuseIfHuge, STRIP_SHAPE } from "./lcs.ts";

const { STRIP, ALL_ROWS } = STRIP_SHAPE;

/** The column between two lines of the response. No token has this id. */
export const LINE_BREAK = 0;

/**
 * Uses the bit-vector method of `lcsLength`. The reference's tokens are the rows and the response's the columns.
 * Short lines share a strip, so they cost no more than long ones.
 */
export class LcsGrid {
  rows: Int32Array = new Int32Array(1024);
  rowCount = 0;
  columns: Int32Array = new Int32Array(1024);
  columnCount = 0;
  /** By strip, a 1 for each row whose line goes on in the next row. */
  joins: Int32Array = new Int32Array(64);
  /** By token id, how often the response has it. */
  inResponse: Int32Array = new Int32Array(1024);
  /** By token id, the rows of the selected strip that hold it. */
  rowsOf: Int32Array = new Int32Array(1024);
  #selected = 0;

  get strips(): number {
    return Math.ceil(this.rowCount / STRIP);
  }

  layOut(tokens: Tokens, reference: number): void {
    const { ids, lines, bounds, distinctInResponse } = tokens;
    const length = tokens.lengthOf(0);
    refuseIfHuge(tokens);
    const inResponse = (this.inResponse = zeroed(this.inResponse, distinctInResponse + 1));
    this.rowsOf = zeroed(this.rowsOf, distinctInResponse + 1);

    const columns = (this.columns = withRoom(this.columns, 2 * length));
    let count = 0;
    for (let at = 0; at < length; at++) {
      if (at > 0 && lines[at] !== lines[at - 1]) columns[count++] = LINE_BREAK;
      columns[count++] = ids[at]!;
      inResponse[ids[at]!]!++;
    }
    this.columnCount = count;

    // A row whose token the response lacks repeats the row above, and is left out.
    const rows = (this.rows = withRoom(this.rows, tokens.lengthOf(reference)));
    const joins = (this.joins = zeroed(this.joins, Math.ceil(tokens.lengthOf(reference) / STRIP)));
    count = 0;
    for (let at = bounds[reference]!, end = bounds[reference + 1]!, line = -1; at < end; at++) {
      if (ids[at]! > distinctInResponse) continue;
      if (lines[at] === line) joins[((count - 1) / STRIP) | 0]! |= 1 << ((count - 1) % STRIP);
      line = lines[at]!;
      rows[count++] = ids[at]!;
    }
    this.rowCount = count;
    this.#selected = 0;
  }

  /** Points `rowsOf` at a strip. */
  select(strip: number): void {
    const { rows, rowsOf, rowCount } = this;
    const old = this.#selected * STRIP;
    for (let row = Math.min(old + STRIP, rowCount) - 1; row >= old; row--) rowsOf[rows[row]!] = 0;
    const first = strip * STRIP;
    for (let row = Math.min(first + STRIP, rowCount) - 1; row >= first; row--) {
      rowsOf[rows[row]!]! |= 1 << (row - first);
    }
    this.#selected = strip;
  }

  /**
   * Computes a strip into `cells` from `offset` on. `carries` comes in from the
   * strip before (zeros for the first) and goes out to the next.
   */
  sweep(strip: number, carries: Int32Array, cells: Int32Array, offset: number): void {
    this.select(strip);
    const { columns, columnCount, rowsOf } = this;
    const joins = this.joins[strip]!;
    let flat = ALL_ROWS;
    for (let column = 0; column < columnCount; column++) {
      const id = columns[column]!;
      if (id === LINE_BREAK) {
        flat = ALL_ROWS;
        continue;
      }
      const matches = rowsOf[id]!;
      // Leaving a line's last row out of the sum keeps its carry from reaching the next line.
      const joined = flat & joins;
      const sum = (joined + (joined & matches) + carries[column]!) | 0;
      carries[column] = sum >>> STRIP;
      flat = (sum | (flat & ~matches)) & ALL_ROWS;
      cells[offset + column] = flat;
    }
  }
}
