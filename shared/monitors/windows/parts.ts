/** Parts hold scored rows in the work bucket until their window is written, and manifests list a window's parts. */
import { randomBytes } from "node:crypto";
import pMap from "p-map";
import type { Backend } from "../../ports/backend.ts";
import type { Stored, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { MINUTE } from "../../util/clock.ts";
import type { EventBatch } from "../batch.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { optionsOf } from "../options.ts";

/** A part's name begins with the time when its rows arrived, in this many digits, so parts list in order of age. */
const DIGITS = 14;
/** These digits name the folder and the rest the file, so that a folder takes new parts for only 100 seconds. */
const FOLDER_DIGITS = 9;
/** The grace before parts with text are erased. One may come from a newer spec, which allows text again. */
const SPEC_LAG = MINUTE;

const folderOf = (monitor: string, hasText: boolean): string =>
  `monitors/parts/${monitor}/${hasText ? "text" : "scores"}/`;

function stem(time: number): string {
  const digits = String(Math.max(0, Math.floor(time))).padStart(DIGITS, "0");
  return `${digits.slice(0, FOLDER_DIGITS)}/${digits.slice(FOLDER_DIGITS)}`;
}

export async function writePart(
  backend: Backend,
  { monitor, spec, receivedAt }: Pick<EventBatch, "monitor" | "spec" | "receivedAt">,
  bytes: Uint8Array,
): Promise<string> {
  const folder = folderOf(monitor, optionsOf(spec).storeText);
  const name = `${folder}${stem(receivedAt)}-${randomBytes(6).toString("hex")}`;
  await backend.bucket(backend.buckets.work).write(name, bytes, { durable: true });
  return name;
}

export async function deleteParts(
  backend: Backend,
  names: Iterable<string> | AsyncIterable<string>,
): Promise<void> {
  const work = backend.bucket(backend.buckets.work);
  await pMap(names, (name) => work.delete(name), { concurrency: 32 });
}

/**
 * Deletes the parts that the current spec no longer keeps. It lists the bucket, so it also finds parts that are in no
 * manifest: those of tries that did not commit, and of rows that came after their window was erased.
 */
export async function deleteExpiredParts(backend: Backend, monitor: string, spec: Spec): Promise<void> {
  const { keepFor, storeText } = optionsOf(spec);
  async function* olderThan(age: number, folder: string): AsyncIterable<string> {
    const end = folder + stem(backend.clock.now() - age + 1);
    for await (const { name } of backend.bucket(backend.buckets.work).list(folder)) {
      if (name > end) return;
      yield name;
    }
  }
  const keepTextFor = storeText ? keepFor : Math.min(keepFor, SPEC_LAG);
  await deleteParts(backend, olderThan(keepTextFor, folderOf(monitor, true)));
  await deleteParts(backend, olderThan(keepFor, folderOf(monitor, false)));
}

const QUERY_LIMIT = 400;

/** The parts that one fold added to a window. A window may have more parts than its own document could list. */
interface Manifest {
  number: number;
  parts: string[];
}

export function manifestWrite(window: string, number: number, parts: string[]): Write {
  const id = `${window}-${String(number).padStart(10, "0")}`;
  return {
    collection: MONITOR_COLLECTIONS.manifests,
    id,
    data: { number, parts } satisfies Manifest,
    fields: { window },
  };
}

/** The window's remaining manifests that are numbered below `end`, in order, one query's worth at a time. */
export async function* manifestsOf(
  { store }: Runtime,
  window: string,
  end: number,
): AsyncIterable<Stored<Manifest>[]> {
  let found: Stored<Manifest>[] = [];
  do {
    const after = found.at(-1);
    const query = { where: { window }, after: after && { id: after.id }, limit: QUERY_LIMIT };
    found = (await store.query<Manifest>(MONITOR_COLLECTIONS.manifests, query)).filter(
      ({ data }) => data.number < end,
    );
    if (found.length > 0) yield found;
  } while (found.length === QUERY_LIMIT);
}

/** Deletes the manifests that are numbered below `end`, with their parts. */
export async function deleteManifests(runtime: Runtime, window: string, end: number): Promise<void> {
  for await (const manifests of manifestsOf(runtime, window, end)) {
    await deleteParts(
      runtime,
      manifests.flatMap(({ data }) => data.parts),
    );
    await runtime.store.commit(
      manifests.map(({ id }) => ({ collection: MONITOR_COLLECTIONS.manifests, id, data: undefined })),
    );
  }
}
