/** Starts a run for the command line, or resumes the one that the same command left unfinished. */
import { createHash } from "node:crypto";
import type { ObjectInfo } from "../../ports/bucket.ts";
import { checkBudget } from "../../scoring/check.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Spec, withNewLimits, withoutLimits } from "../../spec/spec.ts";
import { idOf } from "../../util/hash.ts";
import { wake } from "../queue-messages.ts";
import { finalStatusOf, inputName, type Run } from "../run.ts";
import { WORK_RETENTION } from "../scorer/commit-batch.ts";
import { sourceOf } from "../splitter/input.ts";
import { listRuns, setLimits } from "../store.ts";
import { isBudgetStillSpent, newestAttempt, retryRun } from "./retry.ts";
import { startForeground } from "./start.ts";

export interface RunCommand {
  sources: ObjectInfo[];
  spec: Spec;
  useCache: boolean;
  dataset?: string[];
}

export interface Started {
  run: Run;
  /** True if an earlier command started the run. */
  resumed: boolean;
}

/**
 * Resumes the newest run with the same content, spec and settings module if it was interrupted, or ran out of budget
 * or quota. Otherwise it starts a new run. The only old result that it returns is one whose budget is still spent.
 */
export async function resumeOrStart(runtime: Runtime, command: RunCommand): Promise<Started> {
  const key = await keyOf(runtime, command);
  const [last] = await listRuns(runtime.store, { key }, 1);
  const isRecent = last && runtime.clock.now() - last.startedAt < WORK_RETENTION;
  const resumed = isRecent ? await resume(runtime, last, command) : undefined;
  return { run: resumed ?? (await startForeground(runtime, command, key)), resumed: resumed !== undefined };
}

async function resume(runtime: Runtime, last: Run, { spec, sources }: RunCommand): Promise<Run | undefined> {
  // A store may outlive its work folder, as in a CI job's cache.
  const hasInput = await runtime.bucket(runtime.buckets.work).stat(inputName(last.id));
  if (!hasInput && last.phase !== "preparing") return undefined;
  if (last.phase === "done") {
    const hitLimit = last.stop !== undefined && finalStatusOf(last) === "partial";
    // If there is a later attempt that the key did not find, it has another spec, and must not be continued.
    const continues = hitLimit && (await newestAttempt(runtime.store, last.id)).id === last.id;
    if (!continues) return undefined;
    // The command's spec may lack what the run has pinned, and the key says that nothing but limits differs.
    if (isBudgetStillSpent(runtime, last, withNewLimits(last.spec, spec))) return last;
    return retryRun(runtime, last.id, { spec, foreground: true, key: last.origin.key });
  }
  checkBudget(spec, runtime.settings);
  const run = await setLimits(runtime.store, last.id, spec, sources);
  await wake(runtime.queue, run.id);
  return run;
}

async function keyOf(runtime: Runtime, { sources, spec, useCache }: RunCommand): Promise<string> {
  const content = createHash("sha256");
  for (const source of sources)
    for await (const chunk of sourceOf(runtime, source).read()) content.update(chunk);
  const { moduleHash, models } = runtime.settings;
  return idOf(content.digest("hex"), withoutLimits(spec), useCache, moduleHash, models.judgeModel);
}
