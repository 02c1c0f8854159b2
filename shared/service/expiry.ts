/** Deletes expired documents and work files on one machine, as TTL policies and lifecycle rules do in the cloud. */
import { MODEL_COLLECTIONS } from "../models/store.ts";
import { EXPIRING_MONITOR_COLLECTIONS } from "../monitors/collections.ts";
import type { Backend } from "../ports/backend.ts";
import { BATCHES, WORK_RETENTION } from "../runs/scorer/commit-batch.ts";
import { HOUR } from "../util/clock.ts";

/** The collection that holds the lock document. */
const CHORES = "chores";

/** Does the work at most once an hour across all processes, by holding a lock document that expires. */
export async function deleteExpired(backend: Backend): Promise<void> {
  const { store, clock } = backend;
  const now = clock.now();
  const lock = { collection: CHORES, id: "tidy", data: {}, expiresAt: now + HOUR, ifVersion: null };
  if (!(await store.commit([lock]))) return;
  for (const collection of [BATCHES, ...Object.values(MODEL_COLLECTIONS), ...EXPIRING_MONITOR_COLLECTIONS])
    await store.purge(collection);
  const work = backend.bucket(backend.buckets.work);
  for await (const { name, created } of work.list(""))
    if (now - created > WORK_RETENTION) await work.delete(name);
}
