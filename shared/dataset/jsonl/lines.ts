/** The line format of a run's `input.jsonl`, with its lines for file names and unreadable records. */
import { EXCERPT_LENGTH } from "../../util/limits.ts";

export const LINE_FEED = 0x0a;
const HASH = 0x23;

const FAILURE_MARK = "evalweir:failed";
const FILE_MARK = "#evalweir:file ";
/** File names are shortened to this, since a batch's message holds two in one attribute of 1,024 bytes. */
const MAX_FILE_NAME_BYTES = 120;

/** The line that precedes each file of a multi-file dataset. It is not a row, and line numbers restart after it. */
export function fileLine(name: string): Buffer {
  return Buffer.from(`${FILE_MARK}${name.replaceAll("\n", " ")}\n`);
}

/** The name in a `fileLine`, or its end if it is long; undefined for any other line. */
export function fileNamedAt(data: Buffer, start: number, end: number): string | undefined {
  const nameStart = start + FILE_MARK.length;
  if (data[start] !== HASH || data.toString("latin1", start, nameStart) !== FILE_MARK) return undefined;
  return data.toString("utf8", Math.max(nameStart, end - MAX_FILE_NAME_BYTES), end).replace(/\p{Cc}/gu, " ");
}

/** The last line of converted traces: how many had no model call. It names a file without rows, so readers skip it. */
export function leftOutLine(traces: number): Buffer {
  return fileLine(`(traces left out: ${traces})`);
}

/** The number in the `leftOutLine` that these bytes end with, if they do. */
export function leftOutIn(end: Buffer): number | undefined {
  const count = new RegExp(`\\n${FILE_MARK}\\(traces left out: (\\d+)\\)\\n$`).exec(
    end.toString("latin1"),
  )?.[1];
  return count === undefined ? undefined : Number(count);
}

/** A line that stands for a record which a converter could not read. */
export function failureLine(code: string, message: string, text: string): string {
  return JSON.stringify([FAILURE_MARK, code, message, text.slice(0, EXCERPT_LENGTH)]);
}

export function isFailureLine(
  value: unknown,
): value is [mark: string, code: string, message: string, text: string] {
  if (!Array.isArray(value) || value.length !== 4 || value[0] !== FAILURE_MARK) return false;
  return (
    value.every((item) => typeof item === "string" && item.length <= 1000) && /^\w{1,40}$/.test(value[1])
  );
}

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0d || byte === 0x09;
}

/** Where the line that starts at `start` ends, without its line feed. */
export function lineEnd(data: Buffer, start: number): number {
  const end = data.indexOf(LINE_FEED, start);
  return end < 0 ? data.length : end;
}

/** Where a line's content starts; `end` for a blank line. Joined files have a byte-order mark on any line. */
export function contentStart(data: Buffer, start: number, end: number): number {
  let at = data[start] === 0xef && data[start + 1] === 0xbb && data[start + 2] === 0xbf ? start + 3 : start;
  while (at < end && isSpace(data[at])) at++;
  return at;
}
