/** Stores a large run's index in its result's folder, a file to a field, so that no other process need build it. */
import { idOf } from "../../util/hash.ts";
import { INDEX_FOLDER, RESULT_FILE } from "../files.ts";
import type { Table } from "./table.ts";

/** Raise this when a field's meaning changes. */
const INDEX_FORMAT = 1;
/** A smaller table is scanned in about the time that its files would take to fetch. */
const MIN_ROWS = 20_000;

const nameOf = (key: string): string => INDEX_FOLDER + idOf(key);
/** A file begins with this, so one that was built from other bytes is ignored. */
const headOf = ({ version }: Table): Buffer => Buffer.from(idOf(INDEX_FORMAT, version));
const isStored = ({ folder, rows = 0 }: Table): boolean => folder !== undefined && rows >= MIN_ROWS;

export async function loadField(table: Table, key: string): Promise<Float64Array | undefined> {
  const bytes = isStored(table) ? await table.folder!.read(nameOf(key)) : undefined;
  if (!bytes) return undefined;
  const head = headOf(table);
  const isCurrent =
    bytes.length === head.length + table.rows! * Float64Array.BYTES_PER_ELEMENT &&
    head.equals(bytes.subarray(0, head.length));
  return isCurrent ? new Float64Array(bytes.buffer, bytes.byteOffset + head.length, table.rows) : undefined;
}

export async function storeFields(table: Table, fields: Map<string, Float64Array>): Promise<void> {
  if (!isStored(table)) return;
  const folder = table.folder!;
  for (const [key, { buffer, byteOffset, byteLength }] of fields) {
    const content = [headOf(table), new Uint8Array(buffer, byteOffset, byteLength)];
    await folder.write(nameOf(key), ReadableStream.from(content));
  }
  // The run may have been deleted during the scan.
  if (await folder.stat(RESULT_FILE)) return;
  for (const key of fields.keys()) await folder.bucket.delete(folder.prefix + nameOf(key));
}
