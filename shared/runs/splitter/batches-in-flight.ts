import type { RawBatch } from "../../dataset/jsonl/batches.ts";
import type { Stored } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { mergeTotals } from "../../stats/totals.ts";
import { MAX_FAILURES, newDelivery, redeliver } from "../delivery.ts";
import { type Feedback, publishBatch, wake } from "../queue-messages.ts";
import { type BatchInFlight, loadTotals, type Run, storeTotals } from "../run.ts";
import { type BatchCommit, BATCHES, batchId, commitNotRun } from "../scorer/commit-batch.ts";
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
 * Folds the committed batches at the front of the window, cuts new ones behind it and resends the lost.
 * Does nothing until half the window is free, so that most wakes cost two reads.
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
  const commitsOf = (flights: BatchInFlight[]): Promise<(Stored<BatchCommit> | undefined)[]> =>
    runtime.store.getMany<BatchCommit>(
      BATCHES,
      flights.map(({ batch }) => batchId(before.id, batch)),
    );
  if (half > 0 && !before.flights.some(redeliveryOf) && !(await commitsOf([before.flights[half - 1]!]))[0])
    return;

  const commits = await commitsOf(before.flights);
  const gap = commits.indexOf(undefined);
  const ready = commits.slice(0, gap < 0 ? commits.length : gap).map((commit) => commit!.data);
  const outgoing: Outgoing[] = [];
  const flights: BatchInFlight[] = [];
  for (let i = ready.length; i < commits.length; i++) {
    const redelivery = commits[i] ? undefined : redeliveryOf(before.flights[i]!);
    const inFlight = { ...before.flights[i]!, ...redelivery };
    flights.push(inFlight);
    if (redelivery)
      outgoing.push({ inFlight, raw: (await readBatches(runtime, before, inFlight.from, 1))[0]! });
  }
  if (ready.length < half && outgoing.length === 0) return;

  const run = { ...(await fold(runtime, before, ready)), flights };
  if (flights.some(({ failures }) => failures >= MAX_FAILURES)) {
    run.stop ??= {
      code: "stalled",
      message: `a batch made no progress in ${MAX_FAILURES} tries; see the scorer's log`,
    };
  }
  for (const raw of await readBatches(runtime, run, run.cursor, maxInFlight - flights.length)) {
    const inFlight = { ...newDelivery(runtime), batch: run.nextBatch++, from: raw.from };
    flights.push(inFlight);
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

/** A stopped run needs no scorer to end: the scorers may be why it stopped. */
async function send(runtime: Runtime, run: Run, outgoing: Outgoing[]): Promise<void> {
  if (!run.stop) {
    await Promise.all(outgoing.map(({ inFlight, raw }) => publishBatch(runtime.queue, run, inFlight, raw)));
    return;
  }
  for (const { inFlight, raw } of outgoing)
    await commitNotRun(runtime, run, { batch: inFlight.batch, raw }, run.stop);
  if (outgoing.length > 0) await wake(runtime.queue, run.id);
}
