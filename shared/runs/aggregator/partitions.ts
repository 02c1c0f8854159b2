/** Sorts any number of records into partitions by their key, in bounded memory. What does not fit waits in a bucket. */
import { pMapIterable } from "p-map";
import { type Bucket, readBytes } from "../../ports/bucket.ts";
import { asBytes, asFloats } from "../../util/bytes.ts";

export interface PartitionOptions {
  /** The numbers in a record. The first is its key, an integer that is spread evenly. */
  width: number;
  partitions: number;
  /** The most records to hold at once. */
  held: number;
  bucket: Bucket;
  /** Begins the names of the objects that it writes. The caller deletes them. */
  prefix: string;
}

/** Records that are sorted by partition, and where each partition starts among them. */
interface Spill {
  name: string;
  starts: Int32Array;
}

/**
 * Each block holds some records column by column. Yields each partition as pieces that hold them record by record,
 * in their original order. A piece is valid only until the next is read.
 */
export async function* partitioned(
  blocks: AsyncIterable<Float64Array>,
  options: PartitionOptions,
): AsyncGenerator<AsyncIterable<Float64Array>> {
  const { width, partitions, held, bucket, prefix } = options;
  const pieces = transposed(blocks, width, held);
  if (partitions === 1) return yield pieces;

  const spills: Spill[] = [];
  const sorted = new Float64Array(held * width);
  for await (const piece of pieces) {
    const spill = { name: `${prefix}${spills.length}`, starts: sortInto(sorted, piece, options) };
    await bucket.write(spill.name, asBytes(sorted.subarray(0, piece.length)));
    spills.push(spill);
  }
  for (let partition = 0; partition < partitions; partition++) {
    const read = async ({ name, starts }: Spill): Promise<Float64Array> => {
      const [start, end] = [partition, partition + 1].map(
        (at) => starts[at]! * width * Float64Array.BYTES_PER_ELEMENT,
      );
      return start === end ? new Float64Array() : asFloats(await readBytes(bucket, name, { start, end }));
    };
    yield pMapIterable(spills, read, { concurrency: 4 });
  }
}

async function* transposed(
  blocks: AsyncIterable<Float64Array>,
  width: number,
  held: number,
): AsyncGenerator<Float64Array> {
  const piece = new Float64Array(held * width);
  let length = 0;
  for await (const block of blocks) {
    const records = block.length / width;
    for (let first = 0; first < records;) {
      const end = Math.min(records, first + (piece.length - length) / width);
      length = copyRecords(block, first, end, width, piece, length);
      first = end;
      if (length < piece.length) continue;
      yield piece;
      length = 0;
    }
  }
  if (length > 0) yield piece.subarray(0, length);
}

function copyRecords(
  block: Float64Array,
  first: number,
  end: number,
  width: number,
  piece: Float64Array,
  length: number,
): number {
  const records = block.length / width;
  for (let record = first; record < end; record++)
    for (let column = 0; column < width; column++) piece[length++] = block[column * records + record]!;
  return length;
}

/** A counting sort, which keeps the order within a partition. */
function sortInto(
  sorted: Float64Array,
  piece: Float64Array,
  { width, partitions }: PartitionOptions,
): Int32Array {
  const partitionAt = (at: number): number => (piece[at]! >>> 1) % partitions;
  const starts = new Int32Array(partitions + 1);
  for (let at = 0; at < piece.length; at += width) starts[partitionAt(at) + 1]!++;
  for (let partition = 0; partition < partitions; partition++) starts[partition + 1]! += starts[partition]!;
  const next = starts.slice();
  for (let at = 0; at < piece.length; at += width) {
    const to = width * next[partitionAt(at)]!++;
    for (let column = 0; column < width; column++) sorted[to + column] = piece[at + column]!;
  }
  return starts;
}
