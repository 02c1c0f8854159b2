import { setMaxListeners } from "node:events";
import { SECOND } from "../clock.ts";
import { readRows } from "../dataset/read-rows.ts";
import type { Row } from "../dataset/row.ts";
import { Refusal, RowFailure } from "../errors.ts";
import type { Services } from "../metrics/metric.ts";
import type { Plan } from "../spec/plan.ts";
import { BATCHES, batchId, commitBatch, tableFor, writeOff } from "./commit.ts";
import { type BatchJob, wake } from "./messages.ts";
import type { Pipeline } from "./pipeline.ts";
import { planOfRun } from "./run-plan.ts";
import { getRun } from "./run-store.ts";
import type { Run } from "./run.ts";
import { failedWith, type RowListener, scoreRows } from "./score-rows.ts";
import { DELIVERY_DEADLINE } from "./sent.ts";
import { openServices } from "./services.ts";
import { stopRun } from "./stop.ts";

const STOP_CHECK_INTERVAL = 2 * SECOND;

export interface ScoreOptions {
  onProgress?: () => void;
  /** Abandons the batch, as when the process is closing. */
  signal?: AbortSignal;
  /** The delivery has no deadline, as in the embedded queue. */
  mayOverrun?: boolean;
  /** Scores row by row, saying which one is next, and fails those that killed an earlier try. */
  isolation?: { poisonous: ReadonlyMap<number, string>; onRow(index: number): void };
}

class OutOfTime extends Error {}

/** The scorer: commits one batch, unless that has been done, and wakes its run either way. */
export async function scoreBatch(
  pipeline: Pipeline,
  job: BatchJob,
  options: ScoreOptions = {},
): Promise<void> {
  const [stored, committed] = await Promise.all([
    getRun(pipeline.store, job.run),
    pipeline.store.get(BATCHES, batchId(job.run, job.batch)),
  ]);
  const run = stored?.data;
  if (run?.phase !== "scoring") return;
  if (committed) return wake(pipeline.queue, run.id);
  if (run.stop) {
    await writeOff(pipeline, run, job, run.stop);
    return wake(pipeline.queue, run.id);
  }

  const abort = new AbortController();
  const signal = options.signal ? AbortSignal.any([abort.signal, options.signal]) : abort.signal;
  setMaxListeners(0, signal);
  const services = openServices(pipeline, run.spec, {
    account: run.id,
    generationScope: run.family,
    cache: { read: run.useCache, write: true },
    signal,
  });
  try {
    const plan = planOfRun(run, pipeline.settings);
    // A new try finds a model's replies in the cache, but would begin the user's own metric anew.
    const overruns = options.mayOverrun && plan.metrics.some(({ metric }) => metric.kind === "custom");
    if (plan.kind !== "computed") {
      watch(pipeline, run, abort, overruns ? Infinity : DELIVERY_DEADLINE).catch((error: unknown) =>
        abort.abort(error),
      );
    }
    const table = tableFor(run, job.cut);
    const listener = { add: table.add.bind(table), onProgress: options.onProgress };
    const rows = readRows(job.cut, run.spec.columns);
    const stop = await scoreAll(plan, rows, services, listener, options.isolation).finally(() => {
      abort.abort();
      return services.models.close();
    });
    // Before the commit, or the run could end without its cause.
    if (stop) await stopRun(pipeline, run.id, stop);
    await commitBatch(pipeline, run, job, table.finish());
    pipeline.log("INFO", "batch committed", { run: run.id, batch: job.batch });
  } catch (error) {
    if (error instanceof OutOfTime) {
      const outcome = services.models.freshReplies > 0 ? "unfinished" : "failed";
      if (outcome === "failed") {
        const detail = "if a custom metric is slow, lower EVALWEIR_BATCH_ROWS";
        pipeline.log("WARNING", "batch out of time", { run: run.id, batch: job.batch, detail });
      }
      return wake(pipeline.queue, run.id, { batch: job.batch, serial: job.serial, outcome });
    }
    if (!(error instanceof Refusal)) throw error;
    await stopRun(pipeline, run.id, error);
    await writeOff(pipeline, run, job, error);
  }
  await wake(pipeline.queue, run.id);
}

async function scoreAll(
  plan: Plan,
  rows: Iterable<Row>,
  services: Services,
  listener: RowListener,
  isolation: ScoreOptions["isolation"],
): Promise<Refusal | undefined> {
  if (!isolation) return scoreRows(plan, rows, services, listener);
  let stop: Refusal | undefined;
  for (const row of rows) {
    isolation.onRow(row.index);
    const harm = isolation.poisonous.get(row.index);
    if (harm === undefined) {
      const refusal = await scoreRows(plan, [row], services, listener);
      stop ??= refusal;
    } else {
      const failed = failedWith(new RowFailure("poisonous_row", harm));
      listener.add(
        row,
        plan.metrics.map(() => failed),
      );
    }
  }
  isolation.onRow(-1);
  return stop;
}

/** Interrupts slow work when its run is stopped or its delivery is about to end. */
async function watch(
  { clock, store }: Pipeline,
  run: Run,
  abort: AbortController,
  timeLimit: number,
): Promise<void> {
  const deadline = clock.now() + timeLimit;
  while (clock.now() < deadline) {
    await clock.sleep(STOP_CHECK_INTERVAL, abort.signal);
    const stop = (await getRun(store, run.id))?.data.stop;
    if (stop) return abort.abort(new Refusal(stop.code, stop.message));
  }
  abort.abort(new OutOfTime());
}
