import { createHash } from "node:crypto";
import { idOf } from "../hash.ts";
import type { ObjectInfo } from "../ports.ts";
import type { Spec } from "../spec/spec.ts";
import { checkBudget } from "./check.ts";
import { WORK_RETENTION } from "./commit.ts";
import { sourceOf } from "./input.ts";
import { wake } from "./messages.ts";
import type { Pipeline } from "./pipeline.ts";
import { newestAttempt, retryRun } from "./retry.ts";
import { listRuns, updateRun } from "./run-store.ts";
import { finalStatusOf, inputName, type Run } from "./run.ts";
import { startAttended } from "./start.ts";
import { unpaced } from "./unpaced.ts";

export interface Command {
  sources: ObjectInfo[];
  spec: Spec;
  useCache: boolean;
  dataset?: string[];
}

/**
 * Picks up the newest run of the same content, spec and settings module if it was interrupted, or ran out of
 * budget or quota. A run that ended in any other way is never served in place of a new one.
 */
export async function resumeOrStart(
  pipeline: Pipeline,
  command: Command,
): Promise<{ run: Run; resumed: boolean }> {
  const key = await keyOf(pipeline, command);
  const [last] = await listRuns(pipeline.store, { key }, 1);
  const isRecent = last && pipeline.clock.now() - last.startedAt < WORK_RETENTION;
  const resumed = isRecent ? await resume(pipeline, last, command) : undefined;
  return { run: resumed ?? (await startAttended(pipeline, command, key)), resumed: resumed !== undefined };
}

async function resume(pipeline: Pipeline, last: Run, { spec, sources }: Command): Promise<Run | undefined> {
  // A store may outlive its work folder, as in a CI job's cache.
  const hasInput = await pipeline.bucket(pipeline.buckets.work).stat(inputName(last.id));
  if (!hasInput && last.phase !== "preparing") return undefined;
  if (last.phase === "done") {
    const ranShort = last.stop !== undefined && finalStatusOf(last) === "partial";
    // A later attempt that the key did not find has another spec.
    const continues = ranShort && (await newestAttempt(pipeline.store, last.id)).id === last.id;
    return continues
      ? retryRun(pipeline, last.id, { spec, attended: true, key: last.origin.key })
      : undefined;
  }
  checkBudget(spec, pipeline.settings);
  const run = await updateRun(pipeline.store, last.id, (latest) =>
    latest.phase === "preparing" || latest.phase === "scoring"
      ? { ...latest, spec: repaced(latest.spec, spec), sources }
      : undefined,
  );
  await wake(pipeline.queue, run.id);
  return run;
}

/** The given budget and rates, with the metrics and baseline that the run has settled on. */
function repaced(settled: Spec, given: Spec): Spec {
  const metrics = settled.metrics?.map(({ rpm: _, ...entry }, i) => ({ ...entry, ...given.metrics?.[i] }));
  return { ...given, metrics, gate: settled.gate };
}

async function keyOf(pipeline: Pipeline, { sources, spec, useCache }: Command): Promise<string> {
  const content = createHash("sha256");
  for (const source of sources)
    for await (const chunk of sourceOf(pipeline, source).read()) content.update(chunk);
  const { moduleHash, models } = pipeline.settings;
  return idOf(content.digest("hex"), unpaced(spec), useCache, moduleHash, models.judgeModel);
}
