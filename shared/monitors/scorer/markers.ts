/** Markers: create-only documents that record which events and batches were counted, so that none counts twice. */
import type { Store, Stored, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { DAY } from "../../util/clock.ts";
import type { BatchedEvent } from "../batch.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";

/** A marker lasts as long as Pub/Sub can redeliver a message. */
export const MARKER_LIFE = 7 * DAY;
/** What a marker holds in place of a fingerprint if it has none. It stands for any content. */
const ANY = 1;

/** Events that have not been counted, and the writes that mark them and their batch as counted. */
export interface Claim {
  events: BatchedEvent[];
  writes: Write[];
}

/**
 * Leaves out the duplicates. Returns undefined if the batch itself has been committed.
 *
 * An id's marker holds the fingerprint of the first event with that id, so most events cost one read and one write.
 * Another event with that id gets a marker that is named for both, and renews the first, which leads to it.
 */
export async function claimEvents(
  { store, clock }: Runtime,
  batchId: string,
  events: BatchedEvent[],
): Promise<Claim | undefined> {
  const markers = await readMarkers(store, [batchId, ...events.map(({ key }) => key)]);
  if (markers.has(batchId)) return undefined;
  const reusing = events.filter(
    (event) => markers.has(event.key) && !matches(markers.get(event.key)!, event),
  );
  const further = await readMarkers(store, reusing.map(furtherKey));

  const expiresAt = clock.now() + MARKER_LIFE;
  const writes = new Map<string, Write>();
  function mark(id: string, data: unknown, ifVersion: string | null = null): void {
    writes.set(id, { collection: MONITOR_COLLECTIONS.markers, id, data, expiresAt, ifVersion });
  }
  function claim(event: BatchedEvent): boolean {
    const stored = markers.get(event.key);
    const first = stored ?? writes.get(event.key);
    if (!first) {
      mark(event.key, event.fingerprint ?? ANY);
      return true;
    }
    const id = furtherKey(event);
    if (matches(first, event) || further.has(id) || writes.has(id)) return false;
    if (stored) mark(event.key, stored.data, stored.version);
    mark(id, ANY);
    return true;
  }
  mark(batchId, ANY);
  return { events: events.filter(claim), writes: [...writes.values()] };
}

const furtherKey = ({ key, fingerprint }: BatchedEvent): string => `${key}.${fingerprint}`;

function matches({ data }: { data: unknown }, { fingerprint }: BatchedEvent): boolean {
  return data === ANY || fingerprint === undefined || data === fingerprint;
}

async function readMarkers(store: Store, ids: string[]): Promise<Map<string, Stored<number>>> {
  const found = ids.length > 0 ? await store.getMany<number>(MONITOR_COLLECTIONS.markers, ids) : [];
  return new Map(found.filter((marker) => marker !== undefined).map((marker) => [marker.id, marker]));
}
