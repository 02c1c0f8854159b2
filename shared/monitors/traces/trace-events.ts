/** Reads the spans of closing traces, and makes an event of each trace. */
import pMap from "p-map";
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { failureLine } from "../../dataset/jsonl/lines.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Span } from "../../dataset/traces/span.ts";
import { rowOfTrace } from "../../dataset/traces/trace-row.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { RowFailure } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { type Event, type EventContext, eventOf, keyOf } from "../ingest/event.ts";
import { arrivalOf, bytesOf, isEndless, type OpenTrace, piecesOf } from "./open-traces.ts";
import { type Fragment, pieceWrite, readPiece } from "./pieces.ts";

export const MAX_TRACE_BYTES = 32 * MEGABYTE;

const TOO_LARGE = new RowFailure("row_too_large", `its spans are over ${MAX_TRACE_BYTES / MEGABYTE} MB`);
const ENDLESS = new RowFailure("trace_incomplete", "its spans kept coming for over an hour");
const EXPIRED = new RowFailure(
  "expired",
  "its spans were erased, or their key changed, before it closed; trace_timeout must be below the retention",
);

export interface ClosingTrace extends OpenTrace {
  outcome: Event | "no_model_call" | "sampled_out";
  /** Whether its spans were read, so that its retention has begun. */
  hasText: boolean;
}

/** Undefined if another process has closed some of the traces meanwhile, and deleted their spans. */
export async function readTraces(
  runtime: Runtime,
  traces: OpenTrace[],
  context: EventContext,
): Promise<ClosingTrace[] | undefined> {
  const isPlain = ({ fragments }: OpenTrace): boolean => fragments.every(([, fragment]) => fragment.isPlain);
  const faultOf = (trace: OpenTrace): RowFailure | undefined =>
    bytesOf(trace) > MAX_TRACE_BYTES ? TOO_LARGE : isEndless(trace) ? ENDLESS : undefined;
  const spans = await readSpans(
    runtime,
    traces.filter((trace) => !isPlain(trace) && !faultOf(trace)),
  );
  if (!spans) return undefined;

  async function close(trace: OpenTrace): Promise<ClosingTrace> {
    if (isPlain(trace)) return { ...trace, outcome: "no_model_call", hasText: false };
    const own = trace.fragments.map(([, fragment]) => spans!.get(fragment));
    if (own.every((some) => some !== undefined))
      return { ...trace, outcome: await outcomeOf(trace.id, own.flat(), context), hasText: true };
    return { ...trace, outcome: failedEvent(trace, faultOf(trace) ?? EXPIRED, context), hasText: false };
  }
  return pMap(traces, close, { concurrency: 64 });
}

/** Lacks the fragments that can no longer be read. */
async function readSpans(runtime: Runtime, traces: OpenTrace[]): Promise<Map<Fragment, Span[]> | undefined> {
  const wanted = new Set(traces.flatMap(({ fragments }) => fragments.map(([, fragment]) => fragment)));
  const spans = new Map<Fragment, Span[]>();
  const unread: string[] = [];
  await pMap(
    piecesOf(traces),
    async (piece) => {
      const data = await readPiece(runtime, piece);
      if (data?.length !== piece.bytes) return void unread.push(pieceWrite(piece).id);
      for (const fragment of piece.fragments.filter((one) => wanted.has(one)))
        spans.set(fragment, JSON.parse(data.toString("utf8", fragment.start, fragment.end)) as Span[]);
    },
    { concurrency: 8 },
  );
  // Closing deletes a piece's document before its object. The sweeper deletes only the object.
  const documents = unread.length > 0 ? await runtime.store.getMany(MONITOR_COLLECTIONS.pieces, unread) : [];
  return documents.includes(undefined) ? undefined : spans;
}

async function outcomeOf(id: string, spans: Span[], context: EventContext): Promise<ClosingTrace["outcome"]> {
  const made = rowOfTrace(spans);
  if (made.status === "no_model_call") return made.status;
  const [row] = readRows(batchOfLines(Buffer.from(JSON.stringify(made.cells))), context.columns);
  const event = await eventOf(row!, { ...context, key: keyOf(context.monitor, id) });
  return event ? { ...event, span: { traceId: id, spanId: made.spanId } } : "sampled_out";
}

function failedEvent(trace: OpenTrace, { code, message }: RowFailure, { monitor }: EventContext): Event {
  const { id } = trace;
  const line = failureLine(code, message, "");
  return { key: keyOf(monitor, id), id, hasOwnId: true, inSample: true, time: arrivalOf(trace), line };
}
