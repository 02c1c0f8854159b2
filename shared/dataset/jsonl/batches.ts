/** Splits JSONL into batches of whole lines, without parsing them. */
import { EXCERPT_LENGTH, MAX_ROW_BYTES, MEGABYTE } from "../../util/limits.ts";
import { contentStart, fileNamedAt, LINE_FEED, lineEnd } from "./lines.ts";
import { ReadAhead } from "./read-ahead.ts";

export interface Position {
  /** In bytes. */
  offset: number;
  /** From 1, within `file`. */
  line: number;
  /** Set in a dataset of several files. */
  file?: string;
  /** How many rows came before. */
  row: number;
}

export const START: Position = Object.freeze({ offset: 0, line: 1, row: 0 });

export interface RawBatch {
  from: Position;
  to: Position;
  /** Whole lines, in a buffer of their own. For a line over the size limit, only its first bytes. */
  data: Uint8Array;
}

/**
 * Each batch has as many lines as fit `size`, and at least one. A batch depends only on the bytes from its own
 * start, so splitting again from there gives the same batch.
 */
export async function* splitIntoBatches(
  chunks: AsyncIterable<Uint8Array>,
  from: Position,
  size: { bytes: number; rows: number },
): AsyncGenerator<RawBatch> {
  const input = new ReadAhead(chunks);
  const maxBytes = Math.min(Math.max(Math.floor(size.bytes), 1), MAX_ROW_BYTES);
  try {
    while ((await input.peek(1)).length > 0) {
      const lines = (await linesWithin(input, maxBytes)) ?? (await longLine(input, maxBytes));
      const batch = lines ? takeRows(input, lines, from, size.rows) : await skipLine(input, from);
      from = batch.to;
      yield batch;
    }
  } finally {
    await input.close();
  }
}

async function linesWithin(input: ReadAhead, maxBytes: number): Promise<Buffer | undefined> {
  const ahead = await input.peek(maxBytes + 1);
  const end = ahead.length <= maxBytes ? ahead.length : ahead.lastIndexOf(LINE_FEED, maxBytes - 1) + 1;
  return end > 0 ? ahead.subarray(0, end) : undefined;
}

/** Reads a line that is longer than a batch, to be a batch by itself. Undefined if it is over the row limit. */
async function longLine(input: ReadAhead, maxBytes: number): Promise<Buffer | undefined> {
  while (maxBytes < MAX_ROW_BYTES) {
    maxBytes = Math.min(2 * maxBytes, MAX_ROW_BYTES);
    const lines = await linesWithin(input, maxBytes);
    if (lines) return lines.subarray(0, lineEnd(lines, 0) + 1);
  }
  return undefined;
}

function takeRows(input: ReadAhead, lines: Buffer, from: Position, maxRows: number): RawBatch {
  let { line, row, file } = from;
  let length = 0;
  do {
    const end = lineEnd(lines, length);
    const named = fileNamedAt(lines, length, end);
    if (named !== undefined) [file, line] = [named, 0];
    else if (contentStart(lines, length, end) < end) row++;
    line++;
    length = Math.min(end + 1, lines.length);
  } while (length < lines.length && row - from.row < maxRows);

  const data = Buffer.allocUnsafeSlow(length);
  lines.copy(data);
  input.skip(length);
  return { from, to: { offset: from.offset + length, line, row, file }, data };
}

async function skipLine(input: ReadAhead, from: Position): Promise<RawBatch> {
  const data = new Uint8Array(await input.peek(EXCERPT_LENGTH));
  let { offset } = from;
  for (let ended = false; !ended;) {
    const ahead = await input.peek(MEGABYTE);
    const feed = ahead.indexOf(LINE_FEED);
    const length = feed < 0 ? ahead.length : feed + 1;
    input.skip(length);
    offset += length;
    ended = feed >= 0 || length === 0;
  }
  return { from, to: { ...from, offset, line: from.line + 1, row: from.row + 1 }, data };
}

/** Wraps complete lines as a batch, for `readRows`. */
export function batchOfLines(data: Uint8Array, row = 0, line = 1): RawBatch {
  const from = { offset: 0, line, row };
  return { from, to: from, data };
}
