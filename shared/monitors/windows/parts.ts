/** Scored rows wait in the work bucket until their window is written. A part's name says when they arrived. */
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

const DIGITS = 14;
/** The last five digits of the milliseconds name the file, so no folder grows for longer than 100 s. */
const FOLDER_DIGITS = 9;
/** A part may have been written under a newer spec than the sweep has read, which allows text again. */
const SPEC_LAG = MINUTE;

const folderOf = (monitor: string, hasText: boolean): string =>
  `monitors/parts/${monitor}/${hasText ? "text" : "scores"}/`;

function stem(time: number): string {
  const digits = String(Math.max(0, Math.floor(time))).padStart(DIGITS, "0");
  return `${digits.slice(0, FOLDER_DIGITS)}/${digits.slice(FOLDER_DIGITS)}`;
}

export async function writePart(
  backend: Backend,
  { monitor, spec, receivedAt }: EventBatch,
  bytes: Uint8Array,
): Promise<string> {
  const folder = folderOf(monitor, optionsOf(spec).storeText);
  const name = `${folder}${stem(receivedAt)}-${randomBytes(6).toString("hex")}`;
  await backend.bucket(backend.buckets.work).write(name, bytes);
  return name;
}

async function deleteParts(backend: Backend, names: Iterable<string> | AsyncIterable<string>): Promise<void> {
  const work = backend.bucket(backend.buckets.work);
  await pMap(names, (name) => work.delete(name), { concurrency: 32 });
}

/**
 * By the monitor's present terms. Needs no document, so it also finds the parts that no window names: those
 * of tries that did not commit, and of rows that came after their window was erased.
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

/** A window may have more parts than a document can name, so each fold lists its own on a numbered page. */

const QUERY_LIMIT = 400;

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

/** Those that are left with a number below `end`, in order, some at a time. */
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

/** Deletes the pages below `end`, with their parts. */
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
