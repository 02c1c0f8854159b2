/** The port for the document store: Firestore, or SQLite. */
import pMap from "p-map";

export type Fields = Record<string, string | number | boolean>;

export interface Stored<T> {
  id: string;
  version: string;
  data: T;
}

export interface Write {
  collection: string;
  /** Up to 500 bytes, without `/`. */
  id: string;
  /** Any JSON under 900 KB, stored unindexed. `undefined` deletes the document. */
  data: unknown;
  /** The only values that a query can see. */
  fields?: Fields;
  /** After this time reads no longer find the document, and it is deleted in due course. */
  expiresAt?: number;
  /** `null` is create-only; left out, the write is unconditional. */
  ifVersion?: string | null;
}

export interface Query {
  where?: Fields;
  /** Ties, and all documents when this is left out, are ordered by id. */
  orderBy?: string;
  descending?: boolean;
  /** The page cursor: the id of the previous page's last document, and its value of `orderBy`. */
  after?: { id: string; value?: string | number };
  limit: number;
}

export interface Store {
  get<T>(collection: string, id: string): Promise<Stored<T> | undefined>;
  getMany<T>(collection: string, ids: string[]): Promise<(Stored<T> | undefined)[]>;
  query<T>(collection: string, query: Query): Promise<Stored<T>[]>;
  /**
   * Applies the writes atomically; returns false if a condition did not hold. A commit whose response was lost is
   * retried, so false can also mean that this call's own first attempt succeeded.
   */
  commit(writes: Write[]): Promise<boolean>;
  /** Resolves once all commits so far would survive a power cut. A store that needs no such step has none. */
  flush?(): Promise<void>;
  /** Deletes expired documents now, instead of whenever the store would. */
  purge(collection: string): Promise<void>;
}

/** Every document that matches, in the order of ids, `limit` at a time. The last page may be empty. */
export async function* queryPages<T>(
  store: Store,
  collection: string,
  query: Pick<Query, "where" | "limit">,
): AsyncIterable<T[]> {
  let page: Stored<T>[] = [];
  do {
    const last = page.at(-1);
    page = await store.query<T>(collection, { ...query, after: last && { id: last.id } });
    yield page.map(({ data }) => data);
  } while (page.length === query.limit);
}

/** A document's next content, for `updateDocuments`. */
export type Replacement = Pick<Write, "data" | "fields" | "expiresAt">;

/**
 * Optimistic concurrency: reads the documents, and writes what `change` makes of them if they are still at the
 * versions that were read; otherwise starts again. `change` returns undefined to leave them as they are.
 */
export async function updateDocuments<T>(
  store: Store,
  collection: string,
  ids: string[],
  change: (stored: (Stored<T> | undefined)[]) => Replacement[] | undefined,
  backOff?: (conflicts: number) => Promise<void>,
): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    const stored = await store.getMany<T>(collection, ids);
    const writes = change(stored)?.map((next, i) => ({
      ...next,
      collection,
      id: ids[i]!,
      ifVersion: stored[i]?.version ?? null,
    }));
    if (!writes || (await store.commit(writes))) return;
    await backOff?.(conflicts);
  }
}

/** `updateDocuments` for one existing document. Returns its resulting content, or undefined if there is none. */
export async function updateDocument<T>(
  store: Store,
  collection: string,
  id: string,
  change: (stored: Stored<T>) => Replacement | undefined,
): Promise<T | undefined> {
  let standing: T | undefined;
  await updateDocuments<T>(store, collection, [id], ([stored]) => {
    const next = stored && change(stored);
    standing = (next ?? stored)?.data as T | undefined;
    return next && [next];
  });
  return standing;
}

/** A commit may hold 10 MB, and the documents that it deletes count. */
const DELETES_PER_COMMIT = 10;

export async function deleteDocuments(store: Store, collection: string, ids: string[]): Promise<void> {
  const commits = Map.groupBy(ids, (_, i) => Math.floor(i / DELETES_PER_COMMIT)).values();
  const commit = (some: string[]): Promise<boolean> =>
    store.commit(some.map((id) => ({ collection, id, data: undefined })));
  await pMap(commits, commit, { concurrency: 10 });
}
