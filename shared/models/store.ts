/** How model calls keep their state in the store: collections, document ids and exactly-once updates. */
import { hash, randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { type Replacement, type Store, type Stored, updateDocuments } from "../ports/store.ts";

/** The store collections that model calls use. Every document in them expires. */
export const MODEL_COLLECTIONS = {
  /** Queried by the field `account`, which names whoever paid for the reply. */
  cache: "model-cache",
  rates: "model-rates",
  budgets: "model-budgets",
  /** Queried by the field `account`, in id order. */
  usage: "model-usage",
} as const;

/** A document id for any JSON value, in which an integer may be a bigint. */
export function digest(...parts: unknown[]): string {
  return hash(
    "sha256",
    JSON.stringify(parts, (_key, value: unknown) => (typeof value === "bigint" ? `${value}n` : value)),
  );
}

export const ledgerIdOf = (unit: "usd" | "calls", owner: string): string => `${unit}-${digest(owner)}`;

/** A document that many processes update. `marks` are the random ids of its latest updates. */
interface SharedDocument<T> {
  value: T;
  marks: string[];
}

const MARKS_KEPT = 32;

export async function readShared<T>(store: Store, collection: string, id: string): Promise<T | undefined> {
  return (await store.get<SharedDocument<T>>(collection, id))?.data.value;
}

/** Applies `change` to the documents together and exactly once, however contended they are. */
export async function updateShared<T, Change extends { values: T[]; expiresAt: number }>(
  store: Store,
  collection: string,
  ids: string[],
  change: (values: (T | undefined)[]) => Change,
): Promise<Change> {
  const mark = randomBytes(6).toString("base64url");
  let changed: Change | undefined;
  const replace = (documents: (Stored<SharedDocument<T>> | undefined)[]): Replacement[] | undefined => {
    // If the commit succeeded but its response was lost, the retry sees a conflict. The mark shows that it is done.
    if (changed && documents[0]?.data.marks.includes(mark)) return undefined;
    const { values, expiresAt } = (changed = change(documents.map((document) => document?.data.value)));
    return documents.map((document, i) => ({
      data: { value: values[i], marks: [...(document?.data.marks ?? []), mark].slice(-MARKS_KEPT) },
      expiresAt,
    }));
  };
  const backOff = (conflicts: number): Promise<void> =>
    setTimeout(Math.random() * Math.min(2 ** conflicts, 1000));
  await updateDocuments(store, collection, ids, replace, backOff);
  return changed!;
}
