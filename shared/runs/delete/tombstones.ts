/** Remembers the deleted runs of dropped files, so that a file that is still there is not run and paid for again. */
import type { Store, Write } from "../../ports/store.ts";

export const DELETED_RUNS = "deleted-runs";

/** It holds only the id, which is a hash. */
export function tombstoneOf(id: string): Write {
  return { collection: DELETED_RUNS, id, data: true };
}

export async function wasDeleted(store: Store, id: string): Promise<boolean> {
  return (await store.get(DELETED_RUNS, id)) !== undefined;
}
