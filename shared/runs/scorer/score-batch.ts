/** The scorer: executes one batch of a run and commits it. */
import { budgetOf } from "../../scoring/check.ts";
import { execute, type Limits, OUT_OF_TIME } from "../../scoring/execute.ts";
import type { RowListener } from "../../scoring/row-scorer.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { Refusal } from "../../util/errors.ts";
import { DELIVERY_DEADLINE } from "../delivery.ts";
import { BatchProgress } from "../progress.ts";
import { type BatchJob, type Feedback, wake } from "../queue-messages.ts";
import type { Run } from "../run.ts";
import { getRun, stopRun } from "../store.ts";
import { planOfRun } from "../summary.ts";
import { Checkpoint } from "./checkpoint.ts";
import { BATCHES, batchId, BatchOutput, commitBatch, commitNotRun, rowsOf } from "./commit-batch.ts";

export type ScoreOptions = Pick<Limits, "signal" | "isolation"> & Pick<RowListener, "onProgress">;

/** Scores and commits the batch unless it is committed already, and wakes its run either way. */
export async function scoreBatch(runtime: Runtime, job: BatchJob, options: ScoreOptions = {}): Promise<void> {
  const [stored, committed] = await Promise.all([
    getRun(runtime.store, job.run),
    runtime.store.get(BATCHES, batchId(job.run, job.batch)),
  ]);
  const run = stored?.data;
  if (run?.phase !== "scoring") return;
  let feedback: Feedback | undefined;
  try {
    if (!committed && run.stop) await commitNotRun(runtime, run, job, run.stop);
    else if (!committed) feedback = await scoreAndCommit(runtime, run, job, options);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await stopRun(runtime, run.id, error);
    await commitNotRun(runtime, run, job, error);
  }
  await wake(runtime.queue, run.id, feedback);
}

/** Returns feedback for the splitter if time ran out. Nothing is committed then, and the batch is sent again. */
async function scoreAndCommit(
  runtime: Runtime,
  run: Run,
  job: BatchJob,
  { onProgress, ...options }: ScoreOptions,
): Promise<Feedback | undefined> {
  const plan = planOfRun(runtime, run);
  // A deadline would interrupt the rows that a custom metric is working on, so it has one only where it must.
  const mayOverrun =
    !runtime.profile.hasDeliveryDeadline && plan.metrics.some(({ metric }) => metric.kind === "custom");
  const checkpoint = await Checkpoint.of(runtime, plan, job);
  const progress = new BatchProgress(runtime, job);
  const limits: Limits = {
    ...options,
    known: checkpoint?.known,
    models: {
      account: run.id,
      budget: {
        ...budgetOf(runtime, run.spec),
        needsCosts: run.needsCosts,
        owner: run.origin.matrix?.family ?? run.family,
      },
      generationScope: run.family,
      cache: { read: run.useCache, write: true },
    },
    timeLimit: mayOverrun ? undefined : DELIVERY_DEADLINE,
    async checkStop() {
      await progress.save();
      return (await getRun(runtime.store, run.id))?.data.stop;
    },
  };
  const output = new BatchOutput(run, job.raw);
  const rows = rowsOf(run, job.raw);
  const { stop, computedRefusal, freshReplies } = await execute(runtime, plan, rows, limits, {
    add(row, outcomes) {
      output.add(row, outcomes);
      checkpoint?.add(row, outcomes);
    },
    onProgress() {
      progress.addRow();
      onProgress?.();
    },
  });

  // The metric's own options are at fault, so none of the batch's scores count.
  if (computedRefusal) throw computedRefusal;
  const fields = { run: run.id, batch: job.batch };
  if (stop === OUT_OF_TIME) {
    const hasProgressed = (await checkpoint?.save()) || freshReplies > 0;
    if (!hasProgressed) runtime.log("WARNING", "batch out of time", fields);
    return { batch: job.batch, serial: job.serial, outcome: hasProgressed ? "unfinished" : "failed" };
  }
  // Record the cause before the commit, or the run could end without it.
  if (stop) await stopRun(runtime, run.id, stop);
  await commitBatch(runtime, run, job, output);
  runtime.log("INFO", "batch committed", fields);
  return undefined;
}
