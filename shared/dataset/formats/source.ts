/** A dataset file, as the format converters receive it. */
import { Refusal } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import type { ColumnMap } from "../rows/lookup.ts";

/** How much of a file is looked at to tell its format and dialect. */
export const HEAD_BYTES = MEGABYTE / 4;

/** It can be read more than once. */
export interface Source {
  name: string;
  size: number;
  /** `end` is exclusive. */
  read(range?: { start: number; end: number }): AsyncIterable<Uint8Array>;
}

export async function readRange(source: Source, start: number, end: number): Promise<Buffer> {
  return Buffer.concat(start < end ? await Array.fromAsync(source.read({ start, end })) : []);
}

export function unreadable(source: Source, problem: string, line?: number): Refusal {
  return new Refusal("unreadable_dataset", `${source.name}${line ? `, line ${line}` : ""}: ${problem}`);
}

/** The keys of a spec that say how its files are read. */
export interface Reading {
  rows?: string | undefined;
  columns?: ColumnMap | undefined;
}

export interface Input extends Reading {
  source: Source;
  /** The decompressed content. `head` is its start, decoded as one character for each byte. */
  chunks: AsyncIterable<Uint8Array>;
  head: string;
}
