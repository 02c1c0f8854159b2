import type { Backend } from "../ports/backend.ts";
import { readJson } from "../ports/bucket.ts";
import { idOf } from "../util/hash.ts";

const MAX_INLINE_BYTES = 200_000;

/** A value in a document, or in the work bucket if it would make the document too large. */
export type Spillable<T> = { value: T } | { object: string };

export async function spill<T>(backend: Backend, folder: string, value: T): Promise<Spillable<T>> {
  const json = JSON.stringify(value);
  if (Buffer.byteLength(json) <= MAX_INLINE_BYTES) return { value };
  const object = `${folder}${idOf(json)}.json`;
  await backend.bucket(backend.buckets.work).write(object, json, { ifGeneration: null });
  return { object };
}

export async function unspill<T>(backend: Backend, held: Spillable<T>): Promise<T> {
  return "value" in held ? held.value : readJson<T>(backend.bucket(backend.buckets.work), held.object);
}
