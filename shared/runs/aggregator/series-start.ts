/** Holds a run that is gated on a `latest.json` to the start of that series too, so that small falls cannot add up. */
import { posix } from "node:path";
import { absentIfNotFound, type ObjectRef, readJson } from "../../ports/bucket.ts";
import { type FoundResult, ResultFolder } from "../../results/folder.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { folderOfRun, type Run, workFolder } from "../run.ts";

const pointerName = (run: Run): string => `${workFolder(run.id)}series-start.json`;

/**
 * Notes where the series began: at the newest run in it that was not itself gated on a `latest.json`. A retry names its
 * baseline exactly, so it takes the start from the first attempt.
 */
export async function pinSeriesStart(
  runtime: Runtime,
  run: Run,
  first: Run,
  { file, summary }: FoundResult,
  isSeries: boolean,
): Promise<void> {
  const id = isSeries
    ? (summary.gate?.series_start ?? summary.run.id)
    : (await folderOfRun(runtime, first).readSummary())?.gate?.series_start;
  if (id === undefined) return;
  const name = posix.join(file.name, "../..", posix.basename(id), posix.basename(file.name));
  const pointer = JSON.stringify({ bucket: file.bucket, name });
  await runtime.bucket(runtime.buckets.work).write(pointerName(run), pointer, { ifGeneration: null });
}

/** Undefined if the run is in no series, or the start has been deleted. The series then begins again with this run. */
export async function seriesStartOf(runtime: Runtime, run: Run): Promise<FoundResult | undefined> {
  const work = runtime.bucket(runtime.buckets.work);
  const start = await readJson<ObjectRef>(work, pointerName(run)).catch(absentIfNotFound);
  return start && new ResultFolder(runtime.bucket(start.bucket)).open(start.name);
}
