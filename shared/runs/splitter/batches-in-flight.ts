/** Manages a run's batches in flight: folds the committed ones, resends the lost ones and publishes new ones. */
import type { RawBatch } from "../../dataset/jsonl/batches.ts";
import type { Stored } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { mergeTotals } from "../../stats/totals.ts";
import { MAX_FAILURES, newDelivery, redeliver } from "../delivery.ts";
import { type Feedback, publishBatch, wake } from "../queue-messages.ts";
import { type BatchInFlight, loadTotals, type Run, storeTotals } from "../run.ts";
import { type BatchCommit, BATCHES, batchId, commitNotRun } from "../scorer/commit-batch.ts";
import { updateRun } from "../store.ts";
import { readBatches } from "./input.ts";

/** A run's next state, and what to do once that is saved. */
export interface Transition {
  run: Run;
  effect?: () => Promise<unknown>;
}

interface Outgoing {
  inFlight: BatchInFlight;
  raw: RawBatch;
}

/**
 * Folds in batch order, so that no digit depends on which scorer finished first. Does nothing until half of the
 * batches in flight are committed, so that most wake-ups cost two reads.
 */
export async function refillBatches(
  runtime: Runtime,
  before: Run,
  feedback?: Feedback,
): Promise<Transition | undefined> {
  const maxInFlight = before.frozen!.window;
  const half = Math.min(Math.ceil(maxInFlight / 2), before.flights.length);
  const redeliveryOf = (inFlight: BatchInFlight): ReturnType<typeof redeliver> =>
    redeliver(runtime, inFlight, feedback?.batch === inFlight.batch ? feedback : undefined);
  const commitsOf = (batches: BatchInFlight[]): Promise<(Stored<BatchCommit> | undefined)[]> =>
    runtime.store.getMany<BatchCommit>(
      BATCHES,
      batches.map(({ batch }) => batchId(before.id, batch)),
    );
  if (half > 0 && !before.flights.some(redeliveryOf) && !(await commitsOf([before.flights[half - 1]!]))[0])
    return;

  const commits = await commitsOf(before.flights);
  const gap = commits.indexOf(undefined);
  const ready = commits.slice(0, gap < 0 ? commits.length : gap).map((commit) => commit!.data);
  const outgoing: Outgoing[] = [];
  const pending: BatchInFlight[] = [];
  for (let i = ready.length; i < commits.length; i++) {
    const redelivery = commits[i] ? undefined : redeliveryOf(before.flights[i]!);
    const inFlight = { ...before.flights[i]!, ...redelivery };
    pending.push(inFlight);
    if (redelivery)
      outgoing.push({ inFlight, raw: (await readBatches(runtime, before, inFlight.from, 1))[0]! });
  }
  if (ready.length < half && outgoing.length === 0) return;

  const run = { ...(await fold(runtime, before, ready)), flights: pending };
  if (pending.some(({ failures }) => failures >= MAX_FAILURES)) {
    run.stop ??= {
      code: "stalled",
      message: `a batch made no progress in ${MAX_FAILURES} tries; see the scorer's log`,
    };
  }
  for (const raw of await readBatches(runtime, run, run.cursor, maxInFlight - pending.length)) {
    const inFlight = { ...newDelivery(runtime), batch: run.nextBatch++, from: raw.from };
    pending.push(inFlight);
    outgoing.push({ inFlight, raw });
    run.cursor = raw.to;
  }
  return { run, effect: () => send(runtime, run, outgoing) };
}

async function fold(runtime: Runtime, run: Run, commits: BatchCommit[]): Promise<Run> {
  if (commits.length === 0) return run;
  const stored = [run.totals, ...commits.map((commit) => commit.totals)].filter(
    (totals) => totals !== undefined,
  );
  const totals = (await Promise.all(stored.map((each) => loadTotals(runtime, each)))).reduce(mergeTotals);
  const { rows, failedRows, firstReasons } = totals;
  return {
    ...run,
    rows,
    failedRows,
    firstReasons,
    totals: await storeTotals(runtime, run, totals),
  };
}

/** Publishes the batches. For a stopped run it commits them as `not_run` itself, since the scorers may be broken. */
async function send(runtime: Runtime, run: Run, outgoing: Outgoing[]): Promise<void> {
  if (!run.stop) return publishBatches(runtime, run, outgoing);
  for (const { inFlight, raw } of outgoing)
    await commitNotRun(runtime, run, { batch: inFlight.batch, raw }, run.stop);
  if (outgoing.length > 0) await wake(runtime.queue, run.id);
}

/** Marks the batches that could not be published, in the store, since the queue may be down. Then it throws. */
async function publishBatches({ queue, store }: Runtime, run: Run, outgoing: Outgoing[]): Promise<void> {
  const failures: { inFlight: BatchInFlight; error: unknown }[] = [];
  await Promise.all(
    outgoing.map(({ inFlight, raw }) =>
      publishBatch(queue, run, inFlight, raw).catch((error: unknown) => failures.push({ inFlight, error })),
    ),
  );
  if (failures.length === 0) return;
  const hasFailed = ({ batch, serial }: BatchInFlight): boolean =>
    failures.some(({ inFlight }) => inFlight.batch === batch && inFlight.serial === serial);
  await updateRun(store, run.id, (latest) => ({
    ...latest,
    flights: latest.flights.map((inFlight) =>
      hasFailed(inFlight) ? { ...inFlight, unsent: true } : inFlight,
    ),
  }));
  throw failures[0]!.error;
}
