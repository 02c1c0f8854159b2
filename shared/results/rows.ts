/** Streams the rows of a result's table, and refuses one that was cut short or edited. */
import { LINE_FEED } from "../dataset/jsonl/lines.ts";
import { type ColumnMap, Row } from "../dataset/rows/row.ts";
import type { Spec } from "../spec/spec.ts";
import { asBuffer } from "../util/bytes.ts";
import { Refusal } from "../util/errors.ts";
import type { Cells } from "../util/json.ts";
import type { Summary } from "./summary.ts";

/** A result whose table can be read any number of times. */
export interface StoredResult {
  summary: Summary;
  /** The bytes of `result.json` behind its first line. */
  table(): AsyncIterable<Uint8Array>;
}

const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const COMMA = 0x2c;
const CARRIAGE_RETURN = 0x0d;
/** Rows come in small chunks so that their garbage is collected young, which saves an export a quarter of its time. */
const CHUNK_ROWS = 128;

/** The JSON texts of the table's rows, in chunks. A row that is not `wanted` is an empty text. */
export async function* tableLines(
  result: StoredResult,
  wanted?: (index: number) => boolean,
): AsyncGenerator<string[]> {
  let rows = 0;
  for await (const data of wholeLines(result.table())) {
    let lines: string[] = [];
    for (const [start, last] of rowSpans(data, result.summary.run.id)) {
      if (rows === rowCountOf(result)) throw damaged(result);
      lines.push(wanted?.(rows) === false ? "" : data.toString("utf8", start, last));
      rows++;
      if (lines.length < CHUNK_ROWS) continue;
      yield lines;
      lines = [];
    }
    yield lines;
  }
  if (rows !== rowCountOf(result)) throw damaged(result);
}

/** Where each row's JSON starts and ends, within whole lines of the table of run `id`. */
export function* rowSpans(data: Buffer, id: string): Generator<[start: number, end: number]> {
  for (let start = 0, end = 0; start < data.length; start = end + 1) {
    end = data.indexOf(LINE_FEED, start);
    if (data[start] !== OPEN_BRACE) continue;
    // Git may give a committed baseline Windows' line ends.
    let last = data[end - 1] === CARRIAGE_RETURN ? end - 1 : end;
    if (data[last - 1] === COMMA) last--;
    if (data[last - 1] !== CLOSE_BRACE) throw damagedRun(id);
    yield [start, last];
  }
}

/** The table's rows, in chunks, with their columns named as the run's metrics saw them. */
export async function* tableRows(
  result: StoredResult,
  wanted?: (index: number) => boolean,
): AsyncGenerator<Iterable<Row>> {
  const columns = columnsOf(result.summary.run.spec);
  let first = 0;
  for await (const lines of tableLines(result, wanted)) {
    yield rowsOf(result, lines, first, columns);
    first += lines.length;
  }
}

export async function forEachRow(
  result: StoredResult,
  visit: (row: Row) => void,
  wanted?: (index: number) => boolean,
): Promise<void> {
  for await (const rows of tableRows(result, wanted)) for (const row of rows) visit(row);
}

export function rowCountOf({ summary }: StoredResult): number {
  return summary.summary_metrics.row_count ?? 0;
}

function* rowsOf(result: StoredResult, lines: string[], first: number, columns?: ColumnMap): Generator<Row> {
  try {
    for (let i = 0; i < lines.length; i++)
      if (lines[i] !== "") yield storedRow(lines[i]!, first + i, columns);
  } catch (error) {
    throw error instanceof SyntaxError ? damaged(result) : error;
  }
}

/** The same bytes, in pieces that each end with a line feed. */
export async function* wholeLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let pending: Uint8Array[] = [];
  for await (const chunk of chunks) {
    const first = chunk.indexOf(LINE_FEED) + 1;
    const last = chunk.lastIndexOf(LINE_FEED) + 1;
    if (first > 0) {
      yield Buffer.concat([...pending, chunk.subarray(0, first)]);
      yield asBuffer(chunk.subarray(first, last));
      pending = [];
    }
    pending.push(chunk.subarray(last));
  }
  yield Buffer.concat([...pending, Buffer.of(LINE_FEED)]);
}

export function damaged({ summary }: StoredResult): Refusal {
  return damagedRun(summary.run.id);
}

export function damagedRun(id: string): Refusal {
  return new Refusal(
    "damaged_result",
    `the result.json of run ${id} was cut short or edited; use the file as it was written`,
  );
}

/** The spec's column mapping for reading its table. Generated columns are left out: they have their standard names. */
export function columnsOf({ columns, model, baseline_model, prompt_template }: Spec): ColumnMap | undefined {
  const generated = [
    model && "response",
    baseline_model && "baseline_model_response",
    prompt_template && "prompt",
  ];
  return columns && Object.fromEntries(Object.entries(columns).filter(([ours]) => !generated.includes(ours)));
}

/** A line of `metrics_table`, to be read as the run's metrics read it. `columns` come from `columnsOf`. */
export function storedRow(json: string, index: number, columns: ColumnMap | undefined): Row {
  return new Row(JSON.parse(json) as Cells, index, columns, {
    line: index + 1,
    json,
    data: undefined,
    start: 0,
    end: 0,
    plainNumbers: false,
    failure: undefined,
  });
}
