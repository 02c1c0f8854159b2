/** Makes an event of each trace's spans. It takes only CPU, so another thread can do it unless there is a redact hook. */
import pMap from "p-map";
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { failureLine } from "../../dataset/jsonl/lines.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import { Row } from "../../dataset/rows/row.ts";
import type { Span } from "../../dataset/traces/span.ts";
import { rowOfTrace } from "../../dataset/traces/trace-row.ts";
import type { Isolation } from "../../scoring/row-scorer.ts";
import type { Cause } from "../../util/errors.ts";
import type { Cells } from "../../util/json.ts";
import { type Event, type EventContext, eventOf, keyOf } from "../ingest/event.ts";

/** The error itself is dropped, because it may quote the text. */
const UNREADABLE = { code: "poisonous_row", message: "no row could be made of its spans" };

export interface TracesTask {
  context: Omit<EventContext, "requestId">;
  /** Each fragment is a JSON array of spans. */
  traces: { id: string; fragments: string[] }[];
}

export type TraceOutcome = Event | "no_model_call" | "sampled_out";
export type MakeEvents = (task: TracesTask) => Promise<TraceOutcome[]>;

/** A trace that cannot be read fails by itself, or it would keep the others of its monitor from closing. */
export function eventsOfTraces(
  { context, traces }: TracesTask,
  isolation?: Isolation,
): Promise<TraceOutcome[]> {
  async function outcomeOf(trace: TracesTask["traces"][number], index: number): Promise<TraceOutcome> {
    isolation?.onRow(index);
    const outcome = isolation?.poisonous.has(index) ? undefined : await read(trace, context).catch(() => {});
    return outcome ?? failedEvent(context.monitor, trace.id, context.now, UNREADABLE);
  }
  return pMap(traces, outcomeOf, { concurrency: context.redact && !isolation ? 64 : 1 });
}

async function read(
  { id, fragments }: TracesTask["traces"][number],
  context: TracesTask["context"],
): Promise<TraceOutcome> {
  const made = rowOfTrace(fragments.flatMap((fragment) => JSON.parse(fragment) as Span[]));
  if (made.status === "no_model_call") return made.status;
  const event = await eventOf(rowOf(made.cells, context), {
    ...context,
    key: keyOf(context.monitor, id),
    requestId: () => id,
  });
  if (!event) return "sampled_out";
  event.failure = undefined;
  event.span = { traceId: id, spanId: made.spanId };
  return event;
}

/** The line is parsed only if the spec or a hook may read more than the id and the time. The scorer parses it anyway. */
function rowOf(cells: Cells, { columns, sliceBy, generated, redact, options }: TracesTask["context"]): Row {
  const json = JSON.stringify(cells);
  if (columns || redact || options.sampleBy || sliceBy.length + generated.length > 0)
    return readRows(batchOfLines(Buffer.from(json)), columns).next().value!;
  const origin = { line: 1, json, data: undefined, start: 0, end: 0, plainNumbers: true, failure: undefined };
  return new Row({ id: cells.id, timestamp: cells.timestamp }, 0, undefined, origin);
}

export function failedEvent(monitor: string, id: string, time: number, { code, message }: Cause): Event {
  return {
    key: keyOf(monitor, id),
    id,
    hasOwnId: true,
    inSample: true,
    time,
    line: failureLine(code, message, ""),
  };
}
