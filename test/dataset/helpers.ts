import { isPlainJsonl, toJsonl } from "../../shared/dataset/formats/convert.ts";
import { splitIntoBatches, START } from "../../shared/dataset/jsonl/batches.ts";
import { readRows } from "../../shared/dataset/jsonl/read-rows.ts";
import type { ColumnMap } from "../../shared/dataset/rows/row.ts";

export async function* inChunks(content: string | Uint8Array, size = 65_536) {
  const bytes = Buffer.from(content);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export function file(name: string, content: string | Uint8Array, chunkSize?: number) {
  const bytes = Buffer.from(content);
  return {
    name,
    size: bytes.length,
    read: (range?: { start: number; end: number }) =>
      inChunks(bytes.subarray(range?.start, range?.end), chunkSize),
  };
}

export async function rowsIn(chunks: AsyncIterable<Uint8Array>, columns?: ColumnMap) {
  const batches = await Array.fromAsync(splitIntoBatches(chunks, START, { bytes: 1 << 20, rows: 1000 }));
  return batches.flatMap((batch) => [...readRows(batch, columns)]);
}

/** A file's rows, by the route that a run takes. */
export async function rowsOf(name: string, content: string | Uint8Array, chunkSize?: number) {
  const source = file(name, content, chunkSize);
  return rowsIn((await isPlainJsonl(source)) ? source.read() : toJsonl([source]));
}

/** Each row's cells, or the code that it failed with. */
export async function cellsOf(name: string, content: string | Uint8Array, chunkSize?: number) {
  return (await rowsOf(name, content, chunkSize)).map((row) => row.failure?.code ?? row.cells);
}

export async function rowOf(line: string | object, columns?: ColumnMap) {
  return (await rowsIn(inChunks(typeof line === "string" ? line : JSON.stringify(line)), columns))[0]!;
}

/** The `code: message` that an action fails with. */
export function failureOf(action: () => unknown) {
  try {
    action();
  } catch (error) {
    const { code, message } = error as { code: string; message: string };
    return `${code}: ${message}`;
  }
  return "no failure";
}
