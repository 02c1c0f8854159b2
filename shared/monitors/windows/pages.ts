/** A window may have more parts than a document can name, so each fold lists its own on a numbered page. */
import type { Stored, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { deleteParts } from "./parts.ts";

const AT_ONCE = 400;

interface Page {
  number: number;
  parts: string[];
}

export function pageWrite(window: string, number: number, parts: string[]): Write {
  const id = `${window}-${String(number).padStart(10, "0")}`;
  return {
    collection: MONITOR_COLLECTIONS.pages,
    id,
    data: { number, parts } satisfies Page,
    fields: { window },
  };
}

/** Those that are left with a number below `end`, in order, some at a time. */
export async function* pagesOf(
  { store }: Runtime,
  window: string,
  end: number,
): AsyncIterable<Stored<Page>[]> {
  let found: Stored<Page>[] = [];
  do {
    const after = found.at(-1);
    const query = { where: { window }, after: after && { id: after.id }, limit: AT_ONCE };
    found = (await store.query<Page>(MONITOR_COLLECTIONS.pages, query)).filter(
      ({ data }) => data.number < end,
    );
    if (found.length > 0) yield found;
  } while (found.length === AT_ONCE);
}

/** Deletes the pages below `end`, with their parts. */
export async function releasePages(runtime: Runtime, window: string, end: number): Promise<void> {
  for await (const pages of pagesOf(runtime, window, end)) {
    await deleteParts(
      runtime,
      pages.flatMap(({ data }) => data.parts),
    );
    await runtime.store.commit(
      pages.map(({ id }) => ({ collection: MONITOR_COLLECTIONS.pages, id, data: undefined })),
    );
  }
}
