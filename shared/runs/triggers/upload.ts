/** Starts runs for files that are dropped into the datasets bucket. */
import { posix } from "node:path";
import type { Bucket, ObjectInfo } from "../../ports/bucket.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { findSpec, isSpecName, loadSpec } from "../../spec/spec-file.ts";
import { withoutLimits } from "../../spec/spec.ts";
import { MINUTE } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { wasDeleted } from "../delete/tombstones.ts";
import type { Run } from "../run.ts";
import { wake } from "../queue-messages.ts";
import { stopRun } from "../store.ts";
import { isData, shardsIn, TRIGGER } from "./shards.ts";
import { startRun } from "./start.ts";

/** A spec that arrives this long after a dataset still belongs to the same upload. */
const SPEC_GRACE = 10 * MINUTE;
/** The same for a change to a folder's spec, which would otherwise run all of the folder's recent datasets again. */
const SHARED_SPEC_GRACE = MINUTE;
const MONITORS = "monitors/";

/** Handles a new dataset or spec file. Safe to repeat, because a run's id follows from its object and generation. */
export async function handleUpload(runtime: Runtime, name: string): Promise<void> {
  const datasets = runtime.bucket(runtime.buckets.datasets);
  if (name.startsWith(MONITORS) && isData(name)) {
    const detail = `${MONITORS} holds only specs; send events to /v1/monitors/NAME/events, or drop a dataset elsewhere`;
    runtime.log("WARNING", "file ignored", { file: name, detail });
  }
  const object = name.startsWith(MONITORS) || name.endsWith("/") ? undefined : await datasets.stat(name);
  if (!object) return;
  if (!isSpecName(name)) return startDropped(runtime, datasets, object);

  const covered = name.replace(/\.?evalweir\.\w+$/, "");
  for await (const dataset of datasets.list(covered)) {
    const isRecent = object.created - dataset.created <= SPEC_GRACE;
    if (isRecent && !dataset.name.startsWith(MONITORS)) {
      await startDropped(runtime, datasets, dataset);
    }
  }
}

export function uploadRunId({ bucket, name, generation }: ObjectInfo, attempt: number): string {
  return idOf(bucket, name, generation, attempt);
}

async function startDropped(runtime: Runtime, datasets: Bucket, object: ObjectInfo): Promise<void> {
  const isTrigger = posix.basename(object.name) === TRIGGER;
  if (!isTrigger && !isData(object.name)) return;
  const specFile = await findSpec(datasets, object.name);
  const spec = await loadSpec(datasets, specFile).catch((error: unknown) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  const awaitsTrigger = !(spec instanceof Refusal) && spec.trigger === TRIGGER;
  if (isTrigger !== awaitsTrigger) return;

  const folder = posix.dirname(object.name);
  const sources = isTrigger ? await shardsIn(datasets, object.name.slice(0, -TRIGGER.length)) : [object];
  const hash = spec instanceof Refusal ? undefined : idOf(withoutLimits(spec));
  const origin = {
    folder: isTrigger ? folder.replace(/^\.$/, TRIGGER) : object.name,
    keepsLatest: true,
    specFile: specFile && { name: specFile.name, generation: specFile.generation, hash },
  };
  // Start another attempt only for a spec that came just after the dataset. An older spec can newly apply only because
  // a nearer one was removed.
  const isSameUpload =
    specFile !== undefined &&
    specFile.created >= object.created &&
    specFile.created - object.created <= SPEC_GRACE;
  for (let attempt = 1; ; attempt++) {
    const id = uploadRunId(object, attempt);
    if (await wasDeleted(runtime.store, id)) return;
    const run = await startRun(runtime, { id, attempt, origin, sources, spec, uploadedAt: object.created });
    if (!isSameUpload) return;
    if (missedSpec(run, specFile)) continue;
    if (!hadEarlierSpec(run, specFile, hash)) return;
    await stopRun(runtime, id, {
      code: "cancelled",
      message: "a changed spec arrived, and the dataset runs again with it",
    });
    await wake(runtime.queue, id);
  }
}

/** True if the run started before this spec arrived, and had either no spec of that name or one that was refused. */
function missedSpec({ origin: { specFile }, stop, frozen }: Run, current: ObjectInfo): boolean {
  if (specFile?.name !== current.name) return true;
  return specFile.generation !== current.generation && stop !== undefined && frozen === undefined;
}

/** True if the dataset came together with a changed spec, and its first run still found the one from before. */
function hadEarlierSpec(
  { origin, attempt, uploadedAt }: Run,
  current: ObjectInfo,
  hash: string | undefined,
): boolean {
  const isOwn = !posix.basename(current.name).startsWith("evalweir.");
  const cameTogether = isOwn || current.created - uploadedAt <= SHARED_SPEC_GRACE;
  const { generation, hash: used } = origin.specFile!;
  return attempt === 1 && cameTogether && generation !== current.generation && used !== hash;
}
