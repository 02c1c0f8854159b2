/** Reads a request's body into rows: one object, a JSON array, JSONL, or Cloud Logging entries. */
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { closingQuote, nullForNonFinite } from "../../dataset/jsonl/outline.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { ColumnMap, Row } from "../../dataset/rows/row.ts";
import { isExportRequest } from "../../dataset/traces/otlp.ts";
import { asBuffer } from "../../util/bytes.ts";
import { Refusal } from "../../util/errors.ts";
import { type Cells, isObject, parseVerbatim } from "../../util/json.ts";

const MAX_REQUEST_EVENTS = 100_000;
/** Parsed, an empty object takes twenty times its size. Real events stay below this number in a body of any size. */
const MAX_CONTAINERS = 2_000_000;
const BLANKS = [0x09, 0x0a, 0x0d];

const tooManyEvents = (): Refusal =>
  new Refusal("too_large", `a request may have ${MAX_REQUEST_EVENTS} events at most`);

export function readEvents(body: Uint8Array, columns: ColumnMap | undefined): Row[] {
  if (body.length > 2 * MAX_REQUEST_EVENTS) checkSize(asBuffer(body).toString("latin1"));
  const rows: Row[] = [];
  for (const row of readBody(body, columns)) {
    if (rows.push(unwrapLogEntry(row, columns)) > MAX_REQUEST_EVENTS) throw tooManyEvents();
  }
  if (rows.length === 0)
    throw new Refusal("bad_request", "the body has no event; send a JSON object, or JSONL");
  if (isExportRequest(rows[0]!.cells))
    throw new Refusal(
      "bad_request",
      "the body holds OpenTelemetry's traces; send it to …/v1/traces in place of …/events",
    );
  if (rows.every(({ failure }) => failure) && body.some((byte) => byte < 0x20 && !BLANKS.includes(byte)))
    throw new Refusal("bad_request", "the body is binary, such as protobuf; send JSON or JSONL in UTF-8");
  return rows;
}

/** Counts a body's objects and arrays, and the items of an array of events, without parsing it. */
export function checkSize(text: string): void {
  let [depth, containers, commas] = [0, 0, 0];
  let isInArray = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') {
      at = closingQuote(text, at);
    } else if (character === "{" || character === "[") {
      if (depth++ === 0) isInArray = character === "[";
      if (++containers > MAX_CONTAINERS)
        throw new Refusal("too_large", `a request may have ${MAX_CONTAINERS} objects and arrays at most`);
    } else if (character === "}" || character === "]") {
      depth--;
    } else if (character === "," && depth === 1 && isInArray && ++commas >= MAX_REQUEST_EVENTS) {
      throw tooManyEvents();
    }
  }
}

/** A hint to append to an error if the body looks like JSONL that has lost its line ends; otherwise empty. */
export function joinedLinesHint(body: Uint8Array, rows: Row[]): string {
  const isJoined = rows.length === 1 && rows[0]!.failure && Buffer.from(body).includes("}{");
  return isJoined ? "; give each event a line (curl's -d drops line ends, and --data-binary keeps them)" : "";
}

/** The monitor that a log entry names in its labels or payload. A log sink cannot set message attributes. */
export function monitorOfLogEntry(data: Uint8Array): string {
  const [entry] = readRows(batchOfLines(data));
  const holders = [entry?.cells.labels, entry?.cells.jsonPayload].filter(isObject);
  return holders.map(({ monitor }) => monitor).find((name) => typeof name === "string") ?? "";
}

/** Reads one line of JSON as a row with the index and line number of `original`. */
export function rowInPlaceOf(original: Row, json: string, columns: ColumnMap | undefined): Row {
  const line = Buffer.from(json.trim() || "null");
  const [row] = readRows(batchOfLines(line, original.index, original.line), columns);
  return row!;
}

/** Reads the body as JSONL. If its first line is no event, tries the whole body as one array or object. */
function* readBody(body: Uint8Array, columns: ColumnMap | undefined): Iterable<Row> {
  const lines = readRows(batchOfLines(body), columns);
  const first = lines.next();
  if (first.done) return;
  const whole = first.value.failure && asLines(body);
  if (whole) return yield* readRows(batchOfLines(whole), columns);
  yield first.value;
  yield* lines;
}

function asLines(body: Uint8Array): Uint8Array | undefined {
  try {
    const text = nullForNonFinite(new TextDecoder("utf-8", { fatal: true }).decode(body));
    const values = [parseVerbatim(text)].flat();
    return Buffer.from(values.map((value) => JSON.stringify(value)).join("\n"));
  } catch {
    return undefined;
  }
}

/** The row that a Cloud Logging entry wraps, with the entry's id and time unless it has its own. */
function unwrapLogEntry(row: Row, columns: ColumnMap | undefined): Row {
  const { logName, insertId, jsonPayload, textPayload } = row.cells;
  if ((logName ?? insertId) === undefined || (jsonPayload ?? textPayload) === undefined) return row;
  const entry = parseVerbatim(row.origin!.json) as Cells;
  const wrapped = isObject(jsonPayload) ? JSON.stringify(entry.jsonPayload) : String(textPayload);
  const payload = rowInPlaceOf(row, wrapped.replaceAll("\n", " "), columns);
  if (payload.failure) return payload;
  const own = parseVerbatim(payload.origin!.json) as Cells;
  const id = payload.id() === undefined && { id: entry.insertId };
  const timestamp = !payload.has("timestamp") && { timestamp: entry.timestamp };
  return rowInPlaceOf(row, JSON.stringify({ ...own, ...id, ...timestamp }), columns);
}
