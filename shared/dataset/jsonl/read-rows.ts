/** Parses a batch's lines into rows. */
import { isUtf8 } from "node:buffer";
import { asBuffer } from "../../util/bytes.ts";
import { RowFailure } from "../../util/errors.ts";
import { isObject, parseOrUndefined } from "../../util/json.ts";
import { EXCERPT_LENGTH, MAX_NESTING, MAX_ROW_BYTES, MEGABYTE } from "../../util/limits.ts";
import { type ColumnMap, Row, type RowOrigin } from "../rows/row.ts";
import type { RawBatch } from "./batches.ts";
import { contentStart, fileNamedAt, isFailureLine, isSpace, lineEnd } from "./lines.ts";
import { nullForNonFinite, outline } from "./outline.ts";
import { convertedIfMarked } from "./released-csv.ts";
import { parseRankingLine } from "./ranking-line.ts";

/** Yields a row for each line that is not blank, with `failure` set if the line cannot be read. */
export function* readRows({ from, to, data: bytes }: RawBatch, columns?: ColumnMap): Generator<Row> {
  const data = asBuffer(bytes);
  if (data.length < to.offset - from.offset) {
    const message = `${placeOf(from.line, from.file)} is over the limit of ${MAX_ROW_BYTES / MEGABYTE} MB a row`;
    yield failedRow(from.row, from.line, data.toString(), new RowFailure("row_too_large", message));
    return;
  }

  const allUtf8 = isUtf8(data);
  let { row: index, file } = from;
  for (let next = 0, line = from.line; next < data.length; line++) {
    let end = lineEnd(data, next);
    const start = contentStart(data, next, end);
    const named = fileNamedAt(data, next, end);
    const indent = start > next ? data.toString("latin1", next, start) : "";
    next = end + 1;
    if (named !== undefined) [file, line] = [named, 0];
    if (named !== undefined || start === end) continue;
    while (isSpace(data[end - 1])) end--;

    const json = data.toString("utf8", start, end);
    if (allUtf8 || isUtf8(data.subarray(start, end))) {
      const origin = {
        line,
        json,
        data,
        start,
        end,
        plainNumbers: true,
        failure: undefined,
        grades: undefined,
      };
      yield convertedIfMarked(parseRow(origin, index++, columns, file), indent, columns);
    } else {
      const failure = new RowFailure(
        "invalid_utf8",
        `${placeOf(line, file)} is not UTF-8; save the file as UTF-8`,
      );
      yield failedRow(index++, line, json, failure);
    }
  }
}

function placeOf(line: number, file: string | undefined): string {
  return file === undefined ? `line ${line}` : `line ${line} of ${file}`;
}

function parseRow(origin: RowOrigin, index: number, columns: ColumnMap | undefined, file?: string): Row {
  const { line, json } = origin;
  const { depth, keys, plainNumbers, nonFinite } = outline(json);
  if (depth > MAX_NESTING) {
    const message = `${placeOf(line, file)} is nested more than ${MAX_NESTING} levels deep`;
    return failedRow(index, line, json, new RowFailure("too_deep", message));
  }

  if (nonFinite) {
    origin.json = nullForNonFinite(json);
    origin.data = undefined;
  }
  const ranking = depth > 1 ? parseRankingLine(origin.json) : undefined;
  const value = ranking?.cells ?? parseOrUndefined(origin.json);
  if (isObject(value)) {
    origin.plainNumbers = plainNumbers;
    origin.grades = ranking?.grades;
    const row = new Row(value, index, columns, origin);
    const repeatsAKey =
      keys !== (depth === 1 ? row.names.length : countKeys(value) + (origin.grades?.ids.length ?? 0));
    // Such a line is rewritten for the table, not copied: some readers would end the line at a carriage return.
    if (repeatsAKey || json.includes("\r")) origin.data = undefined;
    return row;
  }
  if (isFailureLine(value)) return failedRow(index, line, value[3], new RowFailure(value[1], value[2]));
  const problem = value === undefined ? syntaxProblem(json) : "is not a JSON object";
  return failedRow(index, line, json, new RowFailure("unreadable_line", `${placeOf(line, file)} ${problem}`));
}

function syntaxProblem(line: string): string {
  if (line.startsWith("```")) return "is a Markdown code fence; remove it";
  if (/^(?:\/\/|#)/.test(line)) return "is a comment, which JSON does not allow; remove it";
  return /,\s*[\]}]$|\},$/.test(line.slice(-20))
    ? "is not valid JSON; remove its trailing comma"
    : "is not valid JSON";
}

function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const items = Array.isArray(value) ? value : Object.values(value);
  let count = items === value ? 0 : items.length;
  for (const item of items) if (typeof item === "object") count += countKeys(item);
  return count;
}

function failedRow(index: number, line: number, text: string, failure: RowFailure): Row {
  const json = JSON.stringify({ unreadable_line: text.slice(0, EXCERPT_LENGTH).toWellFormed() });
  const origin = { line, json, data: undefined, start: 0, end: 0, plainNumbers: true, failure };
  return new Row({}, index, undefined, origin);
}
