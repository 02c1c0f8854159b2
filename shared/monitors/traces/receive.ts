/** Takes the spans of export requests: samples them, and stores them until their trace closes. */
import { spansOf } from "../../dataset/traces/otlp.ts";
import { isRoot } from "../../dataset/traces/span.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { Batcher } from "../../util/batcher.ts";
import { SECOND } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import type { Cells } from "../../util/json.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { remembered } from "../../util/process-state.ts";
import { isSampled, keyOf } from "../ingest/event.ts";
import { type Receiver, receiverOf } from "../ingest/ingest.ts";
import { fragmentOf, type NewFragment, traceIdsOf, waitingPieces, writePieces } from "./pieces.ts";
import { wakeAfterQuiet } from "./wake.ts";

/** What may wait for one monitor. */
export const MAX_BACKLOG = { pieces: 10_000, fragments: 200_000, bytes: 1024 * MEGABYTE };
/** What may wait in one process for its turn to be written. */
const MAX_UNWRITTEN_BYTES = 64 * MEGABYTE;
/** A process adds what it writes to the backlog that it last measured. Others write too, and traces close. */
const BACKLOG_MAX_AGE = { withRoom: 10 * SECOND, full: SECOND };

type Backlog = typeof MAX_BACKLOG & { measuredAt: number };

interface Request {
  runtime: Runtime;
  spec: Spec;
  fragments: NewFragment[];
}

/** Requests that arrive during a monitor's write share its next one. */
const intake = (): { unwrittenBytes: number; writes: Batcher<Request, void, string> } => ({
  unwrittenBytes: 0,
  writes: new Batcher(write, { after: (previous) => previous }),
});
const backlogs = (): Map<string, Backlog> => new Map();

const overloaded = (): Refusal =>
  new Refusal("overloaded", "spans are arriving faster than their traces close; send these again");

/** Resolves once no span can be lost, with the number of spans that have no valid ids. */
export async function receiveSpans(
  runtime: Runtime,
  monitor: string,
  decode: () => Cells[] | Promise<Cells[]>,
): Promise<number> {
  const receiver = await receiverOf(runtime, monitor);
  const { fragments, sampledOut, rejected } = sample(monitor, receiver, await decode());
  if (fragments.length > 0) await store(monitor, { runtime, spec: receiver.spec, fragments });
  if (sampledOut > 0)
    await receiver.requests.add({ events: [], sampledOut, receivedAt: runtime.clock.now() });
  return rejected;
}

/** A trace outside the sample is counted by its root. With `sample_by`, only its row can tell, so all are kept. */
function sample(
  monitor: string,
  { options }: Receiver,
  requests: Cells[],
): { fragments: NewFragment[]; sampledOut: number; rejected: number } {
  const { sample: share, sampleBy } = options;
  const read = requests.map(spansOf);
  const spans = read.flatMap((request) => request.spans);
  const rejected = read.reduce((sum, request) => sum + request.rejected, 0);
  const fragments: NewFragment[] = [];
  let sampledOut = 0;
  for (const [trace, own] of Map.groupBy(spans, (span) => span.trace)) {
    if (share === 1 || sampleBy || isSampled(keyOf(monitor, trace), share))
      fragments.push(fragmentOf(trace, own));
    else if (own.some(isRoot)) sampledOut++;
  }
  return { fragments, sampledOut, rejected };
}

async function store(monitor: string, request: Request): Promise<void> {
  const own = request.runtime.state.get(intake);
  const bytes = request.fragments.reduce((sum, fragment) => sum + fragment.bytes, 0);
  if (own.unwrittenBytes > 0 && own.unwrittenBytes + bytes > MAX_UNWRITTEN_BYTES) throw overloaded();
  own.unwrittenBytes += bytes;
  try {
    await own.writes.add(request, monitor);
  } finally {
    own.unwrittenBytes -= bytes;
  }
}

async function write(requests: Request[], monitor: string): Promise<void> {
  const { runtime, spec } = requests.at(-1)!;
  const backlog = await backlogOf(runtime, monitor);
  if (isFull(backlog)) throw overloaded();
  const fragments = requests.flatMap((request) => request.fragments);
  for (const piece of await writePieces(runtime, monitor, spec, fragments))
    add(backlog, piece.fragments.length, piece.bytes);
  await wakeAfterQuiet(runtime, monitor, spec);
}

async function backlogOf({ state, store: documents, clock }: Runtime, monitor: string): Promise<Backlog> {
  const empty = { pieces: 0, fragments: 0, bytes: 0 };
  const backlog = remembered(state.get(backlogs), monitor, () => ({ ...empty, measuredAt: -Infinity }));
  if (clock.now() - backlog.measuredAt >= BACKLOG_MAX_AGE[isFull(backlog) ? "full" : "withRoom"]) {
    const pieces = await waitingPieces(documents, monitor);
    Object.assign(backlog, empty, { measuredAt: clock.now() });
    for (const piece of pieces) add(backlog, traceIdsOf(piece).length, piece.bytes);
  }
  return backlog;
}

function add(backlog: Backlog, fragments: number, bytes: number): void {
  backlog.pieces++;
  backlog.fragments += fragments;
  backlog.bytes += bytes;
}

function isFull({ pieces, fragments, bytes }: Backlog): boolean {
  return pieces >= MAX_BACKLOG.pieces || fragments >= MAX_BACKLOG.fragments || bytes >= MAX_BACKLOG.bytes;
}
