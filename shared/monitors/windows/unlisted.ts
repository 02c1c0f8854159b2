/** Deletes the results of windows that are no longer listed. */
import { deleteFolder } from "../../results/delete-folder.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { HOUR } from "../../util/clock.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { HISTORY, stampOf } from "./window.ts";

/** When this process next looks at each monitor's folder. */
const nextLooks = (): Map<string, number> => new Map();

/** It goes by the folders' names, since a document may have expired while nothing was sweeping. */
export async function deleteUnlistedWindows(runtime: Runtime, monitor: string): Promise<void> {
  const { store, buckets, clock, state } = runtime;
  const now = clock.now();
  if (now < (state.get(nextLooks).get(monitor) ?? 0)) return;
  state.get(nextLooks).set(monitor, now + HOUR);

  const folder = `monitors/${monitor}/`;
  const oldestKept = stampOf(now - HISTORY);
  const old = new Set<string>();
  for await (const { name } of runtime.bucket(buckets.results).list(folder)) {
    const id = /^\d{8}T\d{6}(?:\.\d+)?Z-\w+(?=\/)/.exec(name.slice(folder.length))?.[0];
    if (id && id >= oldestKept) break;
    if (id) old.add(id);
  }
  for (const ids of Map.groupBy(old, (_, i) => Math.floor(i / 100)).values()) {
    const listed = await store.getMany(MONITOR_COLLECTIONS.windows, ids);
    for (const id of ids.filter((_, i) => !listed[i]))
      await deleteFolder(runtime, buckets.results, `${folder}${id}/`);
  }
}
