/** Deletes runs, with all that they stored. */
import { forgetAccount } from "../../models/forget.ts";
import { deleteDocuments } from "../../ports/store.ts";
import { deleteFolder } from "../../results/delete-folder.ts";
import { withdrawLatest } from "../../results/latest.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { outputFolder, type Run, workFolder } from "../run.ts";
import { BATCHES, batchId, SCORES } from "../scorer/commit-batch.ts";
import { RUNS } from "../store.ts";
import { tombstoneOf } from "./tombstones.ts";

/** Safe to repeat: a run's document goes last, so a run that is partly deleted can still be named. */
export async function deleteRuns(runtime: Runtime, runs: Run[]): Promise<void> {
  const { store, buckets } = runtime;
  for (const run of runs) {
    await deleteFolder(runtime, buckets.results, outputFolder(run));
    await deleteFolder(runtime, buckets.work, workFolder(run.id));
  }
  const ids = new Set(runs.map(({ id }) => id));
  for (const folder of new Set(runs.flatMap(({ origin }) => (origin.keepsLatest ? origin.folder : []))))
    await withdrawLatest(runtime.bucket(buckets.results), folder, ids);

  for (const run of runs) {
    const { id, origin } = run;
    const batches = Array.from({ length: run.nextBatch }, (_, batch) => batchId(id, batch));
    for (const collection of [BATCHES, SCORES]) await deleteDocuments(store, collection, batches);
    await forgetAccount(store, id, { ownsBudget: id === run.family });
    await store.commit([
      { collection: RUNS, id, data: undefined },
      ...(origin.keepsLatest ? [tombstoneOf(id)] : []),
    ]);
    runtime.log("INFO", "run deleted", { run: id });
  }
  // Purging also truncates SQLite's write-ahead log, which holds old copies of the documents.
  if (runtime.profile.home !== undefined) await store.purge(BATCHES);
}
