/** Erases all monitors' text from the results at once, for a deployment whose sweeper is about to be destroyed. */
import pMap from "p-map";
import { queryPages } from "../ports/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { messageOf } from "../util/errors.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { folderOfWindow, type Window } from "./windows/window.ts";
import { eraseWindow, writeWindow } from "./windows/write-window.ts";

const PAGE = 50;

/** Each window keeps its figures. One that cannot be rewritten is deleted; the result has a line for each of those. */
export async function eraseAllText(runtime: Runtime): Promise<string[]> {
  const deleted: string[] = [];
  const erase = async (window: Window): Promise<void> => {
    try {
      await eraseWindow(runtime, window);
      await writeWindow(runtime, window);
    } catch (error) {
      const { bucket, prefix, uri } = folderOfWindow(runtime, window);
      for (const { name } of await Array.fromAsync(bucket.list(prefix))) await bucket.delete(name);
      deleted.push(`${uri}: ${messageOf(error)}`);
    }
  };

  const pages = queryPages<Window>(runtime.store, MONITOR_COLLECTIONS.windows, { limit: PAGE });
  for await (const windows of pages) {
    const withText = windows.filter(({ heldSince, unwritten }) => heldSince !== undefined || unwritten);
    await pMap(withText, erase, { concurrency: 8 });
  }
  return deleted;
}
