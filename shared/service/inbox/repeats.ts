/**
 * Tells a new upload from a file that was evaluated already and has only a new generation, as after `chmod`, `chown` or
 * a restore from a backup.
 */
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { posix } from "node:path";
import type { Backend } from "../../ports/backend.ts";
import type { Bucket, ObjectInfo } from "../../ports/bucket.ts";
import { wasDeleted } from "../../runs/delete/tombstones.ts";
import { finalStatusOf, type Run } from "../../runs/run.ts";
import { getRun } from "../../runs/store.ts";
import { shardsIn, TRIGGER } from "../../runs/triggers/shards.ts";
import { uploadRunId } from "../../runs/triggers/upload.ts";
import { findSpec } from "../../spec/spec-file.ts";
import { MINUTE, SECOND } from "../../util/clock.ts";
import { idOf, randomId } from "../../util/hash.ts";

const INBOX_FILES = "inbox-files";
/** A spec that follows a file within this time was copied in with it. */
const COPIED_TOGETHER = MINUTE;
const SPECS_KEPT = 20;

/** The latest upload under one name in the inbox. */
interface Upload {
  generation: string;
  /** A hash of its content. */
  content: string;
  /** Its modification time, in milliseconds. */
  modified: number;
  /** The generation and the content's hash of each spec file that has applied to it. */
  specs: [generation: string, hash: string][];
  /** The latest generation that was found to repeat it. */
  repeat?: string;
}

/** True if a run has evaluated this file, with the same content, modification time and spec. Otherwise records it. */
export async function isRepeat(backend: Backend, name: string): Promise<boolean> {
  const inbox = backend.bucket(backend.buckets.datasets);
  const [file, specFile] = await Promise.all([inbox.stat(name), findSpec(inbox, name)]);
  if (!file) return false;
  const id = idOf(name);
  const known = (await backend.store.get<Upload>(INBOX_FILES, id))?.data;
  const save = (data: Upload): Promise<boolean> =>
    backend.store.commit([{ collection: INBOX_FILES, id, data }]);
  const spec: Upload["specs"] = specFile ? [[specFile.generation, await contentHash(inbox, [specFile])]] : [];

  if (known?.generation === file.generation) {
    if (specFile && !new Map(known.specs).has(specFile.generation))
      await save({ ...known, specs: [...known.specs.slice(0, SPECS_KEPT), ...spec] });
    return false;
  }
  // Editing a spec later starts no run, for a repeat as for any file.
  const isSettled = known?.repeat === file.generation;
  if (isSettled && (specFile?.created ?? 0) - file.created > COPIED_TOGETHER) return true;

  const content = isSettled ? known.content : await contentHash(inbox, await datasetOf(inbox, file));
  const modified = Math.floor((await stat(inbox.uri(name))).mtimeMs);
  // Archives keep only whole seconds.
  if (
    known?.content === content &&
    [known.modified, known.modified - (known.modified % SECOND)].includes(modified)
  ) {
    const original = { ...file, generation: known.generation };
    const run = await newestRun(backend, original);
    const isKnownSpec = spec.every(([, hash]) => known.specs.some(([, other]) => other === hash));
    const isDeleted = !run && isKnownSpec && (await wasDeleted(backend.store, uploadRunId(original, 1)));
    const usedSpec = run?.origin.specFile;
    const isSameSpec = usedSpec
      ? specFile !== undefined && new Map(known.specs).get(usedSpec.generation) === spec[0]![1]
      : specFile === undefined;
    if (isDeleted || (run?.frozen && finalStatusOf(run) !== "failed" && isSameSpec)) {
      if (isSettled) return true;
      await save({ ...known, repeat: file.generation });
      const detail = "it has not changed since this run; touch it to run it again";
      backend.log("INFO", "file ignored", { file: name, run: run?.id ?? "deleted", detail });
      return true;
    }
  }
  await save({ generation: file.generation, content, modified, specs: spec });
  return false;
}

async function newestRun({ store }: Backend, file: ObjectInfo): Promise<Run | undefined> {
  let newest: Run | undefined;
  for (let attempt = 1; ; attempt++) {
    const run = await getRun(store, uploadRunId(file, attempt));
    if (!run) return newest;
    newest = run.data;
  }
}

async function datasetOf(inbox: Bucket, file: ObjectInfo): Promise<ObjectInfo[]> {
  const isTrigger = posix.basename(file.name) === TRIGGER;
  return isTrigger ? await shardsIn(inbox, file.name.slice(0, -TRIGGER.length)) : [file];
}

async function contentHash(inbox: Bucket, files: ObjectInfo[]): Promise<string> {
  const hash = createHash("sha256");
  try {
    for (const { name } of files) for await (const chunk of inbox.read(name)) hash.update(chunk);
  } catch {
    // A file that cannot be read repeats no other, and its run reports the cause.
    return randomId();
  }
  return hash.digest("hex");
}
