/** Starts the runs that another system asks for, over HTTP or Pub/Sub. */
import { randomUUID } from "node:crypto";
import pMap from "p-map";
import type { ObjectInfo } from "../../ports/bucket.ts";
import type { QueueMessage } from "../../ports/queue.ts";
import type { Store } from "../../ports/store.ts";
import { planOf } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { findSpec, loadSpec } from "../../spec/spec-file.ts";
import { parseSpec, type Spec } from "../../spec/spec.ts";
import { variantsOf } from "../../spec/variants.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { announceRun } from "../announce.ts";
import { wake } from "../queue-messages.ts";
import { type Run, workFolder } from "../run.ts";
import { getRun, listRuns } from "../store.ts";
import { summaryOf } from "../summary.ts";
import { readableDataset } from "./addresses.ts";
import { type Caller, callerOf, readRequestBody, type RequestBody } from "./request-body.ts";
import { attemptsFrom, isInProgress } from "./retry.ts";
import { overLimit, startRun } from "./start.ts";

const FOLDER = "runs";
const PARALLEL_LOOKUPS = 16;
/** A refusal's message may quote the request, and has to fit a document. */
const MAX_CAUSE_LENGTH = 4000;

const runIdOf = (requestId: string): string => idOf("request", requestId);
const refusalsKey = (requestId: string): string => idOf("refused", requestId);

/**
 * Handles an HTTP request, or throws a `Refusal`. The refusal of a well-formed request is also recorded and
 * announced, unless its `request_id` belongs to another run.
 */
export async function handleRequest(runtime: Runtime, bytes: Uint8Array): Promise<Run> {
  const body = readRequestBody(bytes);
  const delivery = randomUUID();
  try {
    return await findOrStart(runtime, body, delivery);
  } catch (error) {
    if (error instanceof Refusal && error.code !== "conflict") {
      await recordRefusal(runtime, body.caller, error, delivery);
    }
    throw error;
  }
}

/** Handles a Pub/Sub message. Its sender hears only notifications, so every refusal is recorded and announced. */
export async function handleRequestMessage(runtime: Runtime, { data, id }: QueueMessage): Promise<void> {
  const delivery = id ?? randomUUID();
  try {
    await findOrStart(runtime, readRequestBody(data), delivery);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await recordRefusal(runtime, callerOf(data), error, delivery);
  }
}

/** The attempts at a request or, if it has only been refused, its refusals. Newest first. */
export async function runsOfRequest(store: Store, requestId: string, limit: number): Promise<Run[]> {
  const first = await getRun(store, runIdOf(requestId));
  if (!first) return listRuns(store, { key: refusalsKey(requestId) }, limit);
  return (await attemptsFrom(store, first.data)).toReversed().slice(0, limit);
}

/**
 * Without a `request_id`, `delivery` identifies the run: a redelivered message is one run, a body sent twice is two.
 */
async function findOrStart(runtime: Runtime, body: RequestBody, delivery: string): Promise<Run> {
  const { requestId } = body.caller;
  const id = requestId === undefined ? idOf("delivery", delivery, body.digest) : runIdOf(requestId);
  // Look for the run first, since the dataset of a repeated request may be gone by now.
  const earlier = (await getRun(runtime.store, id))?.data;
  const run = earlier ?? (await start(runtime, id, body));
  if (run.origin.key !== body.digest) {
    throw new Refusal(
      "conflict",
      `this request_id belongs to run ${id}, which was asked for with another body; use a new request_id`,
    );
  }
  if (earlier) await announceAgain(runtime, earlier);
  return run;
}

async function start(runtime: Runtime, id: string, body: RequestBody): Promise<Run> {
  const find = (address: string): Promise<ObjectInfo[]> => readableDataset(runtime, address);
  const files = (await pMap(body.addresses, find, { concurrency: PARALLEL_LOOKUPS })).flat();
  const spec = body.spec === undefined ? await specFor(runtime, files[0]) : parseSpec(body.spec);
  // Make the checks that need no rows now, while the request_id is still free for a corrected request.
  const excess = overLimit({ sources: files, spec });
  if (excess) throw excess;
  for (const variant of variantsOf(spec)) planOf(variant.spec, runtime.settings);
  const input = body.rows
    ? { sources: await keepRows(runtime, id, body.rows, body.digest), dataset: [] }
    : { sources: files };
  return startRun(runtime, {
    id,
    origin: { ...body.caller, key: body.digest, folder: FOLDER },
    spec,
    useCache: body.useCache,
    ...input,
  });
}

async function specFor(runtime: Runtime, dataset: ObjectInfo | undefined): Promise<Spec> {
  if (!dataset) return {};
  const bucket = runtime.bucket(dataset.bucket);
  return loadSpec(bucket, await findSpec(bucket, dataset.name));
}

/** Writes inline rows to a work file. It is named for the body, so two requests that race for one id cannot mix. */
async function keepRows(
  runtime: Runtime,
  id: string,
  rows: unknown[],
  digest: string,
): Promise<ObjectInfo[]> {
  const work = runtime.bucket(runtime.buckets.work);
  const name = `${workFolder(id)}${digest}.jsonl`;
  await work.write(name, rows.map((row) => `${JSON.stringify(row)}\n`).join(""), { ifGeneration: null });
  const kept = await work.stat(name);
  // The file is gone only if a duplicate of this request has finished meanwhile.
  return kept ? [kept] : [];
}

/**
 * Announces a finished run again, for a caller who subscribed late. Wakes an unfinished one, in case a wake-up was
 * lost.
 */
async function announceAgain(runtime: Runtime, run: Run): Promise<void> {
  const summary = await summaryOf(runtime, run);
  await (isInProgress(summary.run.status)
    ? wake(runtime.queue, run.id)
    : announceRun(runtime.queue, summary));
}

/** A refusal becomes a failed run with an id of its own, which leaves the `request_id` free. */
function recordRefusal(runtime: Runtime, caller: Caller, refusal: Refusal, delivery: string): Promise<Run> {
  const key = caller.requestId && refusalsKey(caller.requestId);
  return startRun(runtime, {
    id: idOf("refused", delivery, caller, refusal.code),
    origin: { ...caller, key, folder: FOLDER },
    sources: [],
    spec: new Refusal(refusal.code, refusal.message.slice(0, MAX_CAUSE_LENGTH)),
  });
}
