/** Computes ROUGE-Lsum's union of longest common subsequences. */
import { withRoom, zeroed } from "../buffers.ts";
import type { Tokens } from "../tokens/tokens.ts";
import { LcsGrid, LINE_BREAK } from "./lcs-grid.ts";
import { STRIP_SHAPE } from "./lcs.ts";

const { STRIP, ALL_ROWS } = STRIP_SHAPE;

/** The most cells kept for tracing back (16 MB). A larger grid is computed again in parts. */
const MAX_KEPT_CELLS = 1 << 22;
const MAX_PARTS = 32;

const grid = new LcsGrid();
let cells: Int32Array = new Int32Array(1024);
let firstCarries: Int32Array = new Int32Array(1024);
/** By column, whether the trace of a line that goes on past this strip stopped in a later one. */
let stoppedLater: Int32Array = new Int32Array(1024);

/**
 * ROUGE-Lsum's hits: the reference's tokens that lie on the longest common subsequence of their line and any
 * line of the response, each word counted no more often than the response has it.
 */
export function unionLcsLength(tokens: Tokens, reference: number): number {
  grid.layOut(tokens, reference);
  firstCarries = zeroed(firstCarries, grid.columnCount);
  stoppedLater = zeroed(stoppedLater, grid.columnCount);
  return countHits(0, grid.strips, firstCarries);
}

/** The hits in a range of strips, given the carries into its first. Tracing runs from the last strip back. */
function countHits(first: number, end: number, carries: Int32Array): number {
  const width = grid.columnCount;
  const parts = Math.min(end - first, MAX_PARTS, Math.ceil(((end - first) * width) / MAX_KEPT_CELLS));
  if (parts > 1) return countHitsInParts(first, end, carries, Math.ceil((end - first) / parts));

  cells = withRoom(cells, (end - first) * width);
  for (let strip = first; strip < end; strip++) grid.sweep(strip, carries, cells, (strip - first) * width);
  let hits = 0;
  for (let strip = end - 1; strip >= first; strip--) {
    for (let taken = traceBack(strip, (strip - first) * width); taken !== 0; taken &= taken - 1) {
      const row = strip * STRIP + 31 - Math.clz32(taken & -taken);
      if (grid.inResponse[grid.rows[row]!]!-- > 0) hits++;
    }
  }
  return hits;
}

/** Saves memory by keeping only the carries into each part of `size` strips, and recomputing the part to trace it. */
function countHitsInParts(first: number, end: number, carries: Int32Array, size: number): number {
  const next = first + size;
  if (next >= end) return countHits(first, end, carries);
  const nextCarries = carries.slice(0, grid.columnCount);
  cells = withRoom(cells, grid.columnCount);
  for (let strip = first; strip < next; strip++) grid.sweep(strip, nextCarries, cells, 0);
  return countHitsInParts(next, end, nextCarries, size) + countHits(first, next, carries);
}

/**
 * The strip's rows that lie on a longest subsequence, as bits. Ties are broken as in rouge-score: in each column
 * from the last, go up to the first row that matches or at which the subsequence grew, and take it if it matches.
 * Here all lines of the strip make that step at once.
 */
function traceBack(strip: number, offset: number): number {
  grid.select(strip);
  const { columns, rowsOf } = grid;
  const flats = cells;
  const stopped = stoppedLater;
  // The rows that are on the same line as the one 1, 2, 4, 8 and 16 further on.
  const joins1 = grid.joins[strip]!;
  const joins2 = joins1 & (joins1 >>> 1);
  const joins4 = joins2 & (joins2 >>> 2);
  const joins8 = joins4 & (joins4 >>> 4);
  const joins16 = joins8 & (joins8 >>> 8);

  let taken = 0;
  let ahead = ALL_ROWS;
  for (let column = grid.columnCount - 1; column >= 0; column--) {
    const id = columns[column]!;
    if (id === LINE_BREAK) {
      ahead = ALL_ROWS;
      continue;
    }
    const matches = rowsOf[id]!;
    // Spread each line's last stop over the rows before it.
    let upToStop = ((matches | ~flats[offset + column]!) & ahead) | (stopped[column]! << STRIP);
    upToStop |= (upToStop >>> 1) & joins1;
    upToStop |= (upToStop >>> 2) & joins2;
    upToStop |= (upToStop >>> 4) & joins4;
    upToStop |= (upToStop >>> 8) & joins8;
    upToStop |= (upToStop >>> 16) & joins16;
    stopped[column] = upToStop & 1;
    const matchedStops = upToStop & matches & ~((upToStop >>> 1) & joins1);
    taken |= matchedStops;
    ahead = (upToStop ^ matchedStops) & ALL_ROWS;
  }
  return taken;
}
