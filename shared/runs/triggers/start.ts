/** Creates a run's document and wakes the splitter. Every trigger ends here. */
import { START } from "../../dataset/jsonl/batches.ts";
import { NO_USAGE } from "../../models/budget/usage.ts";
import type { ObjectInfo } from "../../ports/bucket.ts";
import { FORMAT } from "../../results/summary.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { monitorKeyIn } from "../../spec/monitor.ts";
import { MAX_SPEC_BYTES } from "../../spec/spec-file.ts";
import type { Spec } from "../../spec/spec.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf, randomId } from "../../util/hash.ts";
import { wake } from "../queue-messages.ts";
import type { Origin, Run } from "../run.ts";
import { requireRun, saveRun } from "../store.ts";

export const MAX_SHARDS = 1000;

export interface RunRequest extends Partial<
  Pick<Run, "family" | "attempt" | "dataset" | "uploadedAt" | "useCache">
> {
  id: string;
  origin: Origin;
  sources: ObjectInfo[];
  /** The spec, or why it was refused. A refusal still makes a run, so that its cause appears as a result. */
  spec: Spec | Refusal;
}

/** A run that has read nothing yet. */
export function newRun(runtime: Runtime, request: RunRequest): Run {
  const { id, origin, spec } = request;
  const refusal = spec instanceof Refusal ? spec : (overLimit(request) ?? monitorKeyIn(spec));
  const sources = request.sources.slice(0, MAX_SHARDS);
  const startedAt = runtime.clock.now();
  return {
    format: FORMAT,
    id,
    phase: "preparing",
    origin,
    family: request.family ?? id,
    attempt: request.attempt ?? 1,
    dataset:
      request.dataset ?? sources.slice(0, 20).map(({ bucket, name }) => runtime.bucket(bucket).uri(name)),
    sources,
    uploadedAt: request.uploadedAt ?? startedAt,
    spec: refusal ? {} : (spec as Spec),
    useCache: request.useCache ?? true,
    startedAt,
    cursor: START,
    nextBatch: 0,
    flights: [],
    rows: 0,
    failedRows: 0,
    firstReasons: [],
    usage: NO_USAGE,
    pricing: pricingOf(runtime),
    stop: refusal && { code: refusal.code, message: refusal.message },
  };
}

export function pricingOf({ settings: { models } }: Runtime): string {
  return idOf([...models.prices], models.maxBudgetUsd);
}

/** Creates the run unless its id exists, wakes it either way, and returns the stored run. */
export async function startRun(runtime: Runtime, request: RunRequest): Promise<Run> {
  const { id } = request;
  const run = newRun(runtime, request);
  const created = await saveRun(runtime.store, run, null);
  if (created) runtime.log("INFO", "run started", { run: id });
  const current = created ? run : await requireRun(runtime.store, id);
  if (current.phase !== "done") await wake(runtime.queue, id);
  return current;
}

/** Starts a new run for a process that waits for it: the command line, or the library. */
export function startForeground(
  runtime: Runtime,
  request: Omit<RunRequest, "id" | "origin">,
  key?: string,
): Promise<Run> {
  const origin = { folder: "runs", attended: true, key };
  return startRun(runtime, { ...request, id: randomId(), origin });
}

/** Refuses too many files or too large a spec, since both must fit the run's document. */
export function overLimit({ sources, spec }: Pick<RunRequest, "sources" | "spec">): Refusal | undefined {
  if (sources.length > MAX_SHARDS) {
    return new Refusal(
      "too_many_shards",
      `a dataset may have ${MAX_SHARDS} files at most, not ${sources.length}`,
    );
  }
  if (Buffer.byteLength(JSON.stringify(spec)) > MAX_SPEC_BYTES) {
    return new Refusal("bad_spec", `a spec may have ${MAX_SPEC_BYTES / 1024} KB at most`);
  }
  return undefined;
}
