/**
 * Closes the traces that have been quiet for long enough, and sends each to the scorer as an event.
 *
 * A create-only marker fixes which pieces make up a trace. The event is sent after that, and the trace is taken out
 * of its pieces last. So whoever repeats a step sends the same event, and spans that come later never make another.
 */
import pMap from "p-map";
import type { Stored, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { MINUTE } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { planOfMonitor } from "../definition.ts";
import { keyOf } from "../ingest/event.ts";
import { contextOf, type Receiver, receiverOf, sendEvents } from "../ingest/ingest.ts";
import { MARKER_LIFE } from "../scorer/markers.ts";
import {
  arrivalOf,
  bytesOf,
  dueTraces,
  type OpenTrace,
  openTraces,
  piecesOf,
  waitsOf,
} from "./open-traces.ts";
import { groupWithin, type StoredPiece, unpackPiece, waitingPieces } from "./pieces.ts";
import { type Release, release } from "./release.ts";
import { readTraces } from "./read-traces.ts";
import { eventsOfTraces, type MakeEvents } from "./trace-events.ts";

/** A step's markers must fit one commit, and its spans the memory. */
const MAX_STEP = { traces: 450, bytes: 8 * MEGABYTE };
/** So that one is stored and scored while another thread makes the events of the next. */
const STEPS_AT_ONCE = 3;
/** For how long the spans of a monitor without a spec are kept. An editor may be replacing the file. */
const SPEC_GRACE = MINUTE;

/** When the trace was closed, and the numbers of its pieces. */
type Marker = [closedAt: number, ...pieces: number[]];

export interface CloseOptions {
  /** Since when spans could arrive. Default: always. */
  listeningSince?: number;
  /** Makes the events on another thread. Default: this one does. */
  makeEvents?: MakeEvents;
}

/** Safe to call any number of times, even concurrently. */
export async function closeTraces(
  runtime: Runtime,
  monitor: string,
  options: CloseOptions = {},
): Promise<void> {
  while (!(await closeDue(runtime, monitor, options)));
}

/** Returns false if another process got in the way. */
async function closeDue(
  runtime: Runtime,
  monitor: string,
  { listeningSince = 0, makeEvents }: CloseOptions,
): Promise<boolean> {
  const now = runtime.clock.now();
  const pieces = await waitingPieces(runtime.store, monitor);
  if (pieces.length === 0) return true;
  let receiver: Receiver;
  try {
    receiver = await receiverOf(runtime, monitor);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await drop(runtime, monitor, pieces, error);
    return true;
  }
  const waits = waitsOf(runtime, receiver.spec);
  const due = dueTraces(pieces, waits, listeningSince, now);
  const make = (!runtime.settings.redact && makeEvents) || eventsOfTraces;
  const closed = await pMap(
    groupWithin(due, MAX_STEP.traces, MAX_STEP.bytes, bytesOf),
    (traces) => closeStep(runtime, monitor, receiver, traces, make),
    { concurrency: STEPS_AT_ONCE },
  );
  return closed.every(Boolean);
}

async function drop(
  runtime: Runtime,
  monitor: string,
  pieces: StoredPiece[],
  { code }: Refusal,
): Promise<void> {
  const old = pieces.filter(({ receivedAt }) => receivedAt + SPEC_GRACE <= runtime.clock.now());
  if (old.length === 0) return;
  runtime.log("ERROR", "events refused", { monitor, code });
  await release(runtime, monitor, openTraces(old.map(unpackPiece)));
}

async function closeStep(
  runtime: Runtime,
  monitor: string,
  receiver: Receiver,
  due: OpenTrace[],
  makeEvents: MakeEvents,
): Promise<boolean> {
  const { store, clock } = runtime;
  const markerIds = new Map(due.map(({ id }) => [id, `${keyOf(monitor, id)}.closed`]));
  const markers = await store.getMany<Marker>(MONITOR_COLLECTIONS.markers, [...markerIds.values()]);
  // Whoever has just closed a trace is most likely still at work, and its event would be scored twice.
  const settledAt = clock.now() - waitsOf(runtime, receiver.spec).quiet;
  const parts = due.flatMap((trace, i) =>
    (markers[i]?.data[0] ?? 0) > settledAt ? [] : [split(trace, markers[i])],
  );
  const unsent = parts.flatMap(({ own }) => own ?? []);
  const closing = await readTraces(runtime, unsent, contextOf(runtime, monitor, receiver), makeEvents);
  if (!closing) return false;

  // A trace with no model call gets no marker, since the call may still come, as from work in the background.
  const unmarked = new Set(due.filter((_, i) => !markers[i]).map(({ id }) => id));
  const writes = closing
    .filter(({ id, outcome }) => unmarked.has(id) && outcome !== "no_model_call")
    .map((trace): Write => ({
      collection: MONITOR_COLLECTIONS.markers,
      id: markerIds.get(trace.id)!,
      data: [clock.now(), ...piecesOf([trace]).map(({ number }) => number)] satisfies Marker,
      expiresAt: clock.now() + MARKER_LIFE,
      ifVersion: null,
    }));
  if (writes.length > 0 && !(await store.commit(writes))) return false;

  await sendEvents(runtime, monitor, planOfMonitor(runtime, receiver.spec), [
    {
      events: closing.map(({ outcome }) => outcome).filter((outcome) => typeof outcome === "object"),
      sampledOut: closing.filter(({ outcome }) => outcome === "sampled_out").length,
      receivedAt: Math.min(clock.now(), ...closing.filter(({ hasText }) => hasText).map(arrivalOf)),
    },
  ]);
  await release(runtime, monitor, [
    ...closing.map((trace): Release =>
      trace.outcome === "no_model_call" ? { ...trace, countAs: "without_model_call" } : trace,
    ),
    ...parts.flatMap(({ late }): Release[] => (late ? [{ ...late, countAs: "late_spans" }] : [])),
  ]);
  return true;
}

/** Parts the fragments of the trace's event from those that came after it closed. Its own are gone once it is sent. */
function split(trace: OpenTrace, marker: Stored<Marker> | undefined): { own?: OpenTrace; late?: OpenTrace } {
  if (!marker) return { own: trace };
  const numbers = new Set(marker.data.slice(1));
  const where = (isOwn: boolean): OpenTrace => ({
    id: trace.id,
    fragments: trace.fragments.filter(([{ number }]) => numbers.has(number) === isOwn),
  });
  const own = where(true);
  return piecesOf([own]).length === numbers.size ? { own, late: where(false) } : { late: trace };
}
