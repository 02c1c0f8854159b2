/** The aggregator: writes a run's result, announces it, and marks the run done. */
import pMap from "p-map";
import { ObjectNotFound } from "../../ports/bucket.ts";
import { RESULT_FILE } from "../../results/files.ts";
import type { FoundResult } from "../../results/folder.ts";
import { widenedForLooks } from "../../results/gate/look.ts";
import { advanceLatest } from "../../results/latest.ts";
import type { Summary } from "../../results/summary.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { messageOf } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { writeReport } from "../../web/write-report.ts";
import { announceRun } from "../announce.ts";
import { MAX_FAILURES } from "../delivery.ts";
import { wake } from "../queue-messages.ts";
import { folderOfRun, inputName, loadTotals, type Run, workFolder } from "../run.ts";
import { committedParts } from "../scorer/commit-batch.ts";
import { getRun, updateRun } from "../store.ts";
import { summarize } from "../summary.ts";
import { caseTotalsOf } from "./cases.ts";
import { withGate } from "./gate.ts";

/** Writes further files beside a result, such as those of Vertex AI's API. Must be safe to repeat. */
export type ExtraFilesWriter = (runtime: Runtime, run: Run, result: FoundResult) => Promise<void>;

/** Safe to repeat: each step keeps what an earlier try has written. */
export async function aggregate(
  runtime: Runtime,
  id: string,
  writeExtraFiles?: ExtraFilesWriter,
): Promise<void> {
  const run = (await getRun(runtime.store, id))?.data;
  if (run?.phase !== "aggregating") return;
  const summary =
    (await folderOfRun(runtime, run).readSummary()) ?? (await writeResult(runtime, run, writeExtraFiles));
  if (run.origin.keepsLatest) {
    await advanceLatest(runtime.bucket(runtime.buckets.results), run.origin.folder, summary);
  }
  // A matrix announces its end once, for all of its variants.
  if (!run.origin.matrix) await announceRun(runtime.queue, summary);
  await removeWork(runtime, run, summary);

  const { status, error, failed_rows: failedRows } = summary.run;
  const rows = summary.summary_metrics.row_count!;
  // Take the status from the written summary. A slow try may have written it after the run was declared stalled.
  await updateRun(runtime.store, id, (latest) =>
    latest.phase === "done"
      ? undefined
      : { ...latest, phase: "done", step: undefined, totals: undefined, stop: error, rows, failedRows },
  );
  const fields = { run: id, status, rows, failed_rows: failedRows, ...(error && { code: error.code }) };
  runtime.log(
    status === "failed" ? "ERROR" : "INFO",
    status === "failed" ? "run failed" : "run finished",
    fields,
  );
  if (run.origin.matrix) await wake(runtime.queue, run.origin.matrix.id);
}

async function writeResult(runtime: Runtime, run: Run, writeExtraFiles?: ExtraFilesWriter): Promise<Summary> {
  if (run.variants) return (await import("../matrix/write-matrix.ts")).writeMatrix(runtime, run);
  const folder = folderOfRun(runtime, run);
  const totals = run.totals && (await loadTotals(runtime, run.totals));
  if (!(await folder.stat(RESULT_FILE))) {
    const names = run.frozen ? await committedParts(runtime, run) : [];
    const cases = totals && (await caseTotalsOf(runtime, run, totals, names));
    const summary = await withGate(
      runtime,
      run,
      summarize(runtime, { ...run, phase: "done" }, totals, cases),
      names,
    );
    await folder.compose(widenedForLooks(summary), { bucket: runtime.buckets.work, names }, async (text) => {
      const name = `${workFolder(run.id)}${idOf(text)}.piece`;
      await runtime.bucket(runtime.buckets.work).write(name, text, { ifGeneration: null });
      return name;
    });
  }

  // Read the result back: a concurrent try may have written it, and the other files must agree with it.
  const result = await folder.open();
  if (!result) throw new ObjectNotFound(`the result of run ${run.id} is gone`);
  const written = [
    writeReport(folder, result, totals),
    folder.writeOutputs(result, runtime.log),
    ...(run.origin.vertex ? [writeExtraFiles!(runtime, run, result)] : []),
  ];
  for (const outcome of await Promise.allSettled(written)) {
    if (outcome.status === "fulfilled") continue;
    if (run.step!.failures < MAX_FAILURES) throw outcome.reason;
    // After the last try, the run ends without this file.
    runtime.log("ERROR", "a result's file is missing", { run: run.id, error: messageOf(outcome.reason) });
  }
  await folder.writeSummary(result.summary, { ifGeneration: null });
  return result.summary;
}

/** Deletes the run's work files, which no aggregator needs once the summary exists. Keeps the input for a retry. */
async function removeWork(runtime: Runtime, run: Run, summary: Summary): Promise<void> {
  const work = runtime.bucket(runtime.buckets.work);
  const kept = summary.run.status === "succeeded" ? undefined : inputName(run.id);
  const objects = await Array.fromAsync(work.list(workFolder(run.id)));
  await pMap(objects, ({ name }) => (name === kept ? undefined : work.delete(name)), { concurrency: 32 });
}
