/** Computes the length of a longest common subsequence, for ROUGE-L. */
import { RowFailure } from "../../../util/errors.ts";
import { withRoom } from "../buffers.ts";
import type { Tokens } from "../tokens/tokens.ts";

/**
 * A strip is 31 rows of the table, one to a bit, which leaves an integer's top bit for a carry. Copy these into a
 * module's own constants: V8 does not inline imported ones, which slows the inner loops.
 */
export const STRIP_SHAPE = { STRIP: 31, ALL_ROWS: 0x7fffffff };
const { STRIP, ALL_ROWS } = STRIP_SHAPE;

/** The work grows with the product of the lengths; this is two texts of 500,000 tokens. */
const MAX_CELLS = 250e9;

/** By token id, the rows of the current strip that hold it. All zeros between strips. */
let rowMasks: Int32Array = new Int32Array(1024);
/** By column, the carry from one strip to the next. */
let columnCarries: Int32Array = new Int32Array(1024);

/**
 * The length of the longest subsequence that the response shares with a reference. The classic table is
 * computed in strips of 31 rows, by the bit-vector method of Crochemore and others (2001): a column of a strip
 * is one integer, with a 0 for each row at which the subsequence grows.
 */
export function lcsLength(tokens: Tokens, reference: number): number {
  refuseIfHuge(tokens);
  rowMasks = withRoom(rowMasks, tokens.distinct + 1);
  columnCarries = withRoom(columnCarries, tokens.lengthOf(reference));
  let length = 0;
  for (let start = 0; start < tokens.lengthOf(0); start += STRIP) length += growth(tokens, reference, start);
  return length;
}

/** How much the subsequence grows over the strip that begins at this token of the response. */
function growth(tokens: Tokens, reference: number, start: number): number {
  const { ids } = tokens;
  const rowsOf = rowMasks;
  const carries = columnCarries;
  const end = Math.min(start + STRIP, tokens.lengthOf(0));
  const firstColumn = tokens.bounds[reference]!;
  const columnCount = tokens.lengthOf(reference);
  const hasCarries = start === 0 ? 0 : 1;

  for (let row = start; row < end; row++) rowsOf[ids[row]!]! |= 1 << (row - start);
  let flat = ALL_ROWS;
  for (let column = 0; column < columnCount; column++) {
    const matches = rowsOf[ids[firstColumn + column]!]!;
    const sum = (flat + (flat & matches) + (carries[column]! & hasCarries)) | 0;
    carries[column] = sum >>> STRIP;
    flat = (sum | (flat & ~matches)) & ALL_ROWS;
  }
  for (let row = start; row < end; row++) rowsOf[ids[row]!] = 0;

  let count = 0;
  for (let grown = flat ^ ALL_ROWS; grown !== 0; grown &= grown - 1) count++;
  return count;
}

export function refuseIfHuge(tokens: Tokens): void {
  const inResponse = tokens.lengthOf(0);
  const inReferences = tokens.bounds[tokens.texts]! - inResponse;
  if (inResponse * inReferences <= MAX_CELLS) return;
  throw new RowFailure(
    "text_too_long",
    `${inResponse} by ${inReferences} tokens is more than ROUGE-L compares (500,000 by 500,000); ` +
      "split the row, or use rouge_1 or rouge_2",
  );
}
