/** Validates and encodes writes, with the same limits for every store. */
import type { Write } from "../ports/store.ts";

/** These are Firestore's limits. SQLite enforces them too, so that what works on a laptop works when deployed. */
const MAX_ID_BYTES = 500;
const MAX_DATA_BYTES = 900 * 1024;
const MAX_COMMIT_BYTES = 10 * 1024 * 1024;
const RESERVED_FIELDS = ["data", "expires_at", "nonce"];

export interface EncodedWrite extends Write {
  /** `undefined` deletes the document. */
  json: string | undefined;
}

export function isDocumentId(id: string): boolean {
  return id !== "" && !id.includes("/") && Buffer.byteLength(id) <= MAX_ID_BYTES;
}

/** Firestore also counts the documents that a commit deletes. `storedBytes` gives the size of one. */
export function checkCommitSize(writes: EncodedWrite[], storedBytes: (write: Write) => number): void {
  let bytes = 0;
  for (const write of writes) {
    bytes += write.json === undefined ? storedBytes(write) : Buffer.byteLength(write.json);
    if (bytes > MAX_COMMIT_BYTES)
      throw new RangeError(`A commit to ${write.collection} is over the limit of ${MAX_COMMIT_BYTES} bytes.`);
  }
}

/** Throws if any write is one that some store would reject. */
export function encodeWrites(writes: Write[]): EncodedWrite[] {
  const written = new Set<string>();
  const encoded = writes.map((write) => {
    const { collection, id, data, fields = {}, ifVersion } = write;
    if (!isDocumentId(id)) {
      throw new RangeError(`An id in ${collection} must have 1 to ${MAX_ID_BYTES} bytes and no "/".`);
    }
    const path = `${collection}/${id}`;
    if (ifVersion !== undefined && written.has(path)) {
      throw new RangeError(`A commit puts a condition on ${path} after writing it.`);
    }
    written.add(path);

    const reserved = RESERVED_FIELDS.find((name) => Object.hasOwn(fields, name));
    if (reserved) throw new RangeError(`${path} has a field with the reserved name "${reserved}".`);

    const json = data === undefined ? undefined : JSON.stringify(data);
    const bytes = Buffer.byteLength(json ?? "");
    if (bytes > MAX_DATA_BYTES)
      throw new RangeError(`${path} has ${bytes} bytes; the limit is ${MAX_DATA_BYTES}.`);
    return { ...write, json };
  });
  checkCommitSize(encoded, () => 0);
  return encoded;
}
