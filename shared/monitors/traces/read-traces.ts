/** Reads the spans of closing traces from their pieces, and says what becomes of each trace. */
import pMap from "p-map";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Cause } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { arrivalOf, bytesOf, isEndless, type OpenTrace, piecesOf } from "./open-traces.ts";
import { type Fragment, pieceId, readPiece } from "./pieces.ts";
import { failedEvent, type MakeEvents, type TraceOutcome, type TracesTask } from "./trace-events.ts";

const MAX_TRACE_BYTES = 32 * MEGABYTE;

const TOO_LARGE = { code: "row_too_large", message: `its spans are over ${MAX_TRACE_BYTES / MEGABYTE} MB` };
const ENDLESS = { code: "trace_incomplete", message: "its spans kept coming for over an hour" };
const EXPIRED = {
  code: "expired",
  message:
    "its spans were erased, or their key changed, before it closed; trace_timeout must be below the retention",
};

export interface ClosingTrace extends OpenTrace {
  outcome: TraceOutcome;
  /** Whether its spans were read, so that its retention has begun. */
  hasText: boolean;
}

const isPlain = ({ fragments }: OpenTrace): boolean => fragments.every(([, fragment]) => fragment.isPlain);
const faultOf = (trace: OpenTrace): Cause | undefined =>
  bytesOf(trace) > MAX_TRACE_BYTES ? TOO_LARGE : isEndless(trace) ? ENDLESS : undefined;

/** Undefined if another process has closed some of the traces meanwhile, and deleted their spans. */
export async function readTraces(
  runtime: Runtime,
  traces: OpenTrace[],
  context: TracesTask["context"],
  makeEvents: MakeEvents,
): Promise<ClosingTrace[] | undefined> {
  const wanted = traces.filter((trace) => !isPlain(trace) && !faultOf(trace));
  const texts = await readFragments(runtime, wanted);
  if (!texts) return undefined;
  const whole = wanted
    .map(({ id, fragments }) => ({
      id,
      fragments: fragments.map(([, fragment]) => texts.get(fragment) ?? ""),
    }))
    .filter(({ fragments }) => !fragments.includes(""));
  const made = whole.length > 0 ? await makeEvents({ context, traces: whole }) : [];
  const outcomes = new Map(whole.map(({ id }, i) => [id, made[i]!]));

  const withoutText = (trace: OpenTrace): TraceOutcome =>
    isPlain(trace)
      ? "no_model_call"
      : failedEvent(context.monitor, trace.id, arrivalOf(trace), faultOf(trace) ?? EXPIRED);
  return traces.map((trace) => ({
    ...trace,
    outcome: outcomes.get(trace.id) ?? withoutText(trace),
    hasText: outcomes.has(trace.id),
  }));
}

/** Lacks the fragments that can no longer be read. */
async function readFragments(
  runtime: Runtime,
  traces: OpenTrace[],
): Promise<Map<Fragment, string> | undefined> {
  const wanted = new Set(traces.flatMap(({ fragments }) => fragments.map(([, fragment]) => fragment)));
  const texts = new Map<Fragment, string>();
  const unread: string[] = [];
  await pMap(
    piecesOf(traces),
    async (piece) => {
      const data = await readPiece(runtime, piece);
      if (data?.length !== piece.bytes) return void unread.push(pieceId(piece));
      for (const fragment of piece.fragments.filter((one) => wanted.has(one)))
        texts.set(fragment, data.toString("utf8", fragment.start, fragment.end));
    },
    { concurrency: 8 },
  );
  // Closing deletes a piece's document before its object. The sweeper deletes only the object.
  const documents = unread.length > 0 ? await runtime.store.getMany(MONITOR_COLLECTIONS.pieces, unread) : [];
  return documents.includes(undefined) ? undefined : texts;
}
