/** A run's input: copies the dataset to the work bucket as JSONL, and reads batches from that copy. */
import { isPlainJsonl, type Source, toJsonl } from "../../dataset/formats/convert.ts";
import { type RawBatch, splitIntoBatches, type Position, START } from "../../dataset/jsonl/batches.ts";
import { leftOutIn } from "../../dataset/jsonl/lines.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Row } from "../../dataset/rows/row.ts";
import type { Backend } from "../../ports/backend.ts";
import { type ObjectInfo, readBytes } from "../../ports/bucket.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { batchSource, inputName, type Run } from "../run.ts";
import { convertNextStep } from "./convert-in-steps.ts";

const CHECKED = { bytes: 1 << 20, rows: 1000 };
/** Little enough to read well within a delivery's deadline. */
const SEARCHED_BYTES = 256 << 20;

export function sourceOf(backend: Backend, { bucket, name, generation, size }: ObjectInfo): Source {
  return { name, size, read: (range) => backend.bucket(bucket).read(name, { ...range, generation }) };
}

/**
 * Makes the run's copy and returns its size, or undefined if another step is needed. Overwriting the dataset
 * afterwards does not affect the run.
 */
export async function copyInput(runtime: Runtime, run: Run): Promise<number | undefined> {
  const work = runtime.bucket(runtime.buckets.work);
  const name = inputName(run.id);
  const earlier = await work.stat(name);
  if (earlier) return earlier.size;
  const sources = run.sources.map((source) => sourceOf(runtime, source));
  const isReady =
    sources.length === 1 && (isRetriedInput(runtime, run) || (await isPlainJsonl(sources[0]!, run.spec)));
  if (isReady) {
    await work.copy(run.sources[0]!, name);
  } else if (runtime.profile.hasDeliveryDeadline) {
    if (!(await convertNextStep(runtime, run, sources))) return undefined;
  } else {
    await work.write(name, toJsonl(sources, run.spec), { ifGeneration: null });
  }
  return (await work.stat(name))?.size ?? 0;
}

/** True if the run reads an earlier attempt's copy, which is converted already. */
function isRetriedInput({ buckets }: Backend, { sources: [source] }: Run): boolean {
  return source?.bucket === buckets.work && source.name.endsWith("/input.jsonl");
}

/** How many traces were left out of the run's copy, which has `size` bytes. */
export async function tracesLeftOut(backend: Backend, run: Run, size: number): Promise<number | undefined> {
  const work = backend.bucket(backend.buckets.work);
  return leftOutIn(await readBytes(work, inputName(run.id), { start: Math.max(size - 100, 0) }));
}

/** The rows that a spec is checked against. */
export async function firstRowsOf(jsonl: AsyncIterable<Uint8Array>, spec: Spec): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const raw of splitIntoBatches(jsonl, START, CHECKED)) {
    rows.push(...readRows(raw, spec.columns));
    // Read on while there are few rows: a few huge ones say little about the rest.
    if (rows.length >= 20) break;
  }
  return rows;
}

/** The rows in which a rare column is looked for, a batch at a time. */
export async function* searchedRowsOf(jsonl: AsyncIterable<Uint8Array>, spec: Spec): AsyncGenerator<Row[]> {
  for await (const raw of splitIntoBatches(jsonl, START, CHECKED)) {
    yield [...readRows(raw, spec.columns)];
    if (raw.to.offset > SEARCHED_BYTES) return;
  }
}

/** Up to `count` batches from a position on. */
export async function readBatches(
  backend: Backend,
  run: Run,
  from: Position,
  count: number,
): Promise<RawBatch[]> {
  const { batchSize } = run.frozen!;
  const { name, bytes } = batchSource(run);
  const batches: RawBatch[] = [];
  if (count <= 0 || from.offset >= bytes) return batches;
  const chunks = backend.bucket(backend.buckets.work).read(name, { start: from.offset });
  for await (const raw of splitIntoBatches(chunks, from, batchSize)) if (batches.push(raw) === count) break;
  return batches;
}
