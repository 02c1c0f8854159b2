/** Groups spans by their trace in bounded memory, however far apart they are in the files. */
import { type FileHandle, mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { constants, crc32, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { Refusal } from "../../../util/errors.ts";
import { MEGABYTE } from "../../../util/limits.ts";
import type { Span } from "../span.ts";

export interface GroupLimits {
  /** How much JSON is held before it goes to the temporary file. */
  memoryBytes: number;
  partitions: number;
  /** The most that the temporary file may take. */
  scratchBytes: number;
}

const FAST = { params: { [constants.ZSTD_c_compressionLevel]: 1 } };

/** A hash of the trace's id gives each span a partition. Each partition is then small enough to group in memory. */
export class SpanGroups {
  readonly #limits: GroupLimits;
  readonly #held: string[][];
  #heldBytes = 0;
  /** For each time that memory was emptied, where each partition's block starts, and where the last one ends. */
  readonly #spills: Float64Array[] = [];
  #file: FileHandle | undefined;
  #fileBytes = 0;

  constructor(limits: GroupLimits) {
    this.#limits = limits;
    this.#held = Array.from({ length: limits.partitions }, () => []);
  }

  async add(spans: Span[]): Promise<void> {
    for (const span of spans) {
      const json = JSON.stringify(span);
      this.#held[crc32(span.trace) % this.#held.length]!.push(json);
      this.#heldBytes += json.length;
    }
    if (this.#heldBytes > this.#limits.memoryBytes) await this.#spill();
  }

  /** Lists of whole traces, each list in order of time. There is only one if all fitted in memory. */
  async *traces(): AsyncGenerator<Span[][]> {
    const parse = (json: string[]): Span[] => json.map((one) => JSON.parse(one) as Span);
    if (!this.#file) return yield byTrace(parse(this.#held.flat()));
    for (const [partition, held] of this.#held.entries()) {
      const blocks = await Promise.all(
        this.#spills.map((at) => this.#read(at[partition]!, at[partition + 1]!)),
      );
      yield byTrace([...blocks.flat(), ...parse(held.splice(0))]);
    }
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }

  async #spill(): Promise<void> {
    this.#file ??= await scratchFile();
    const blocks = this.#held.map((held) => zstdCompressSync(`[${held.splice(0).join(",")}]`, FAST));
    const start = this.#fileBytes;
    this.#spills.push(Float64Array.from([start, ...blocks.map(({ length }) => (this.#fileBytes += length))]));
    this.#heldBytes = 0;
    if (this.#fileBytes > this.#limits.scratchBytes) {
      throw new Refusal(
        "dataset_too_large",
        `the traces' text packs to over ${this.#limits.scratchBytes / MEGABYTE} MB, which is more than a deployment ` +
          "groups at once; run them on one machine, or as several datasets",
      );
    }
    await this.#file.appendFile(Buffer.concat(blocks));
  }

  async #read(start: number, end: number): Promise<Span[]> {
    const { buffer } = await this.#file!.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
    return JSON.parse(zstdDecompressSync(buffer).toString()) as Span[];
  }
}

/** It is removed at once and lives on through its handle, so a killed process leaves no one's text behind. */
async function scratchFile(): Promise<FileHandle> {
  const folder = await mkdtemp(join(tmpdir(), "evalweir-spans-"));
  const file = await open(join(folder, "spans"), "a+");
  await rm(folder, { recursive: true });
  return file;
}

function byTrace(spans: Span[]): Span[][] {
  return [...Map.groupBy(spans, ({ trace }) => trace)]
    .map(([id, own]) => ({
      id,
      own,
      start: own.reduce((least, { start }) => Math.min(least, start), Infinity),
    }))
    .sort((a, b) => a.start - b.start || (a.id < b.id ? -1 : 1))
    .map(({ own }) => own);
}
