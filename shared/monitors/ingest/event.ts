/** Turns a row that an application sent into an event: gives it an id and a time, samples it and redacts it. */
import { hash, randomUUID } from "node:crypto";
import pTimeout from "p-timeout";
import { failureLine } from "../../dataset/jsonl/lines.ts";
import type { ColumnMap, Row } from "../../dataset/rows/row.ts";
import type { Redact } from "../../spec/settings.ts";
import { DAY, HOUR, SECOND } from "../../util/clock.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { type Cells, isObject, parseExact, stringifyExact } from "../../util/json.ts";
import { MAX_NESTING, MAX_ROW_BYTES, MEGABYTE } from "../../util/limits.ts";
import type { Options } from "../options.ts";
import { rowInPlaceOf } from "./read-events.ts";

const MAX_ID_BYTES = 200;
const MAX_AHEAD = HOUR;
const MAX_AGE = 5 * 365 * DAY;
const REDACT_TIMEOUT = 10 * SECOND;
const UNREADABLE = new Map([
  ["invalid_utf8", "is not UTF-8"],
  ["too_deep", `is nested more than ${MAX_NESTING} levels deep`],
]);
const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

export interface Event {
  /** The id of its marker, which detects duplicates. It follows from the id as sent, since `redact` may change that. */
  key: string;
  /** A hash of its content, which tells a duplicate from another event with the same id. */
  fingerprint?: number;
  id: string;
  hasOwnId: boolean;
  /** False only of a malformed event, which is passed on to be counted even if it is outside the sample. */
  inSample: boolean;
  time: number;
  /** The row as a line of JSON, or a line that stands for its failure. */
  line: string;
  failure?: RowFailure;
  /** Of a trace's event: the model call that answered, to which its scores are sent back. */
  span?: { traceId: string; spanId: string };
}

export interface EventContext {
  monitor: string;
  options: Options;
  columns: ColumnMap | undefined;
  sliceBy: string[];
  /** The response columns that the spec's model generates. */
  generated: string[];
  redact: Redact | undefined;
  now: number;
  /** An id for the request, from which events without an id get theirs. See `requestIdOf`. */
  requestId(): string;
  /** Of a trace's event, which is known by the trace's id whatever its row holds. */
  key?: string;
}

/** Returns undefined if the event is valid and outside the sample. */
export async function eventOf(row: Row, context: EventContext): Promise<Event | undefined> {
  const { monitor, options, redact, now } = context;
  const ownId = row.id();
  const key = context.key ?? keyOf(monitor, ownId ?? `${context.requestId()} ${row.line}`);
  const inSample = isInSample(row, key, context);
  const hasOwnId = ownId !== undefined;
  const fingerprint = hasOwnId && !context.key ? fingerprintOf(row) : undefined;
  const event: Event = { key, fingerprint, id: `auto-${key}`, hasOwnId, inSample, time: now, line: "" };
  try {
    // With a redact hook, even the id may be sensitive, so it is not kept until the hook has returned.
    if (!redact && ownId !== undefined) event.id = shortId(ownId);
    if (row.failure) throw unreadable(row.failure, row.line);
    event.time = timeOf(row, now);
    if (!inSample) return undefined;
    const kept = redact ? await redacted(row, redact, context.columns) : row;
    if (redact) event.id = shortId(kept.id() ?? event.id);
    // A value that cannot be read fails its event here, and not the whole batch later.
    for (const column of context.sliceBy) kept.get(column);
    refuseOverwriting(kept, context.generated);
    event.line = kept.origin!.json;
    if (fitsIn(event.line, MAX_ROW_BYTES - 1)) return event;
    throw new RowFailure("row_too_large", `the event is over the limit of ${MAX_ROW_BYTES / MEGABYTE} MB`);
  } catch (failure) {
    if (!(failure instanceof RowFailure)) throw failure;
    const { json } = row.origin!;
    const text = row.failure ? (JSON.parse(json) as { unreadable_line: string }).unreadable_line : json;
    const excerpt = redact || !options.storeText ? "" : text;
    return { ...event, failure, line: failureLine(failure.code, failure.message, excerpt) };
  }
}

/** Refuses an event whose response would be generated anew. Its scores would be mistaken for the application's own. */
function refuseOverwriting(row: Row, generated: string[]): void {
  const clash = generated.find((column) => row.has(column));
  if (!clash) return;
  throw new RowFailure(
    "bad_spec",
    `the event already has a ${clash}; drop the model from the spec (a judge goes in judge.model)`,
  );
}

/**
 * Replaces a failure's code and message with fixed ones. A sender could imitate a failure line to get any text
 * stored.
 */
function unreadable({ code }: RowFailure, line: number): RowFailure {
  const known = UNREADABLE.get(code);
  return new RowFailure(known ? code : "unreadable_line", `line ${line} ${known ?? "is not a JSON object"}`);
}

/** The same for a repeated request if that can be recognized: by its events' own ids, or by its message id. */
export function requestIdOf(body: Uint8Array, rows: Row[], messageId: string | undefined): string {
  return rows.some((row) => row.id() !== undefined) ? hash("sha256", body) : (messageId ?? randomUUID());
}

/** Applies the redact hook. Its error is dropped, because it may quote the text. */
async function redacted(row: Row, redact: Redact, columns: ColumnMap | undefined): Promise<Row> {
  try {
    const result = redact(parseExact(row.origin!.json) as Cells);
    const cells =
      result instanceof Promise ? await pTimeout(result, { milliseconds: REDACT_TIMEOUT }) : result;
    const kept = isObject(cells) && !("then" in cells) && rowInPlaceOf(row, stringifyExact(cells), columns);
    if (kept && !kept.failure) return kept;
  } catch {
    throw new RowFailure(
      "redact_failed",
      "the redact hook threw or timed out; nothing of the event was kept",
    );
  }
  throw new RowFailure("redact_failed", "the redact hook must return the row; nothing of the event was kept");
}

function isInSample(
  row: Row,
  key: string,
  { monitor, options: { sample, sampleBy } }: EventContext,
): boolean {
  if (sample === 1) return true;
  const unit = sampleBy && row.has(sampleBy) ? keyOf(monitor, stringifyExact(valueOf(row, sampleBy))) : key;
  return isSampled(unit, sample);
}

export function isSampled(key: string, sample: number): boolean {
  return Buffer.from(key, "base64url").readUInt32BE() < sample * 2 ** 32;
}

function valueOf(row: Row, column: string): unknown {
  return unlessFailed(() => row.text(column)) ?? row.cells[column] ?? null;
}

function timeOf(row: Row, now: number): number {
  const given = row.get("timestamp");
  if (given === undefined || given === "") return now;
  const time = parseTime(given);
  if (Number.isNaN(time)) {
    throw new RowFailure(
      "bad_timestamp",
      "expected a time such as 2030-01-31T12:00:00Z, or one since the epoch",
    );
  }
  if (time > now + MAX_AHEAD) {
    throw new RowFailure(
      "bad_timestamp",
      "over an hour ahead; check the sender's clock, and name the time zone",
    );
  }
  if (time < now - MAX_AGE)
    throw new RowFailure("bad_timestamp", "over five years ago; check the sender's clock");
  return time;
}

/** Parses a timestamp. Without a zone it is UTC. A number's size tells seconds from milli-, micro- and nanoseconds. */
function parseTime(given: unknown): number {
  if (typeof given !== "string" && typeof given !== "number") return NaN;
  const [, day, time = "00:00", zone = "Z"] = ISO_TIME.exec(String(given)) ?? [];
  if (day && !isCalendarDay(day)) return NaN;
  if (day)
    return Date.parse(`${day}T${time.replace(",", ".")}${/^[zu]/i.test(zone) ? "Z" : zone.padEnd(5, "0")}`);
  const count = Number(given);
  return count * (count < 1e11 ? 1e3 : count < 1e14 ? 1 : count < 1e17 ? 1e-3 : 1e-6);
}

/** `Date.parse` takes 30 February for a day in March. */
function isCalendarDay(day: string): boolean {
  const date = Number(day.slice(-2));
  return (date >= 1 && date <= 28) || new Date(day).getUTCDate() === date;
}

/** Ignores spacing and the order of keys, which may change when a sender serializes an event again. */
function fingerprintOf(row: Row): number {
  return Number.parseInt(hash("sha256", canonical(row.cells)).slice(0, 13), 16);
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return typeof value === "string" ? `${value.length}"${value}` : String(value);
  let text = "{";
  for (const key of Object.keys(value).sort()) text += `${canonical(key)}${canonical(value[key])},`;
  return `${text}}`;
}

/** A character takes three bytes at most, so a short text need not be measured. */
function fitsIn(text: string, bytes: number): boolean {
  return 3 * text.length <= bytes || Buffer.byteLength(text) <= bytes;
}

function shortId(id: string): string {
  return fitsIn(JSON.stringify(id), MAX_ID_BYTES) ? id : `long-${keyOf("", id)}`;
}

export function keyOf(monitor: string, value: string): string {
  return hash("sha256", `${monitor}/${value}`, "base64url").slice(0, 22);
}
