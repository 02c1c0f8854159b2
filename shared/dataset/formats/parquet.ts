import {
  type AsyncBuffer,
  cachedAsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { messageOf, Refusal } from "../../util/errors.ts";
import { type Cells, stringifyExact } from "../../util/json.ts";
import { MAX_ROW_GROUP_BYTES, MEGABYTE } from "../../util/limits.ts";
import { parsers, repairFor } from "./parquet-values.ts";
import { type Input, readRange, type Source, unreadable } from "./source.ts";

const CHUNK_BYTES = 4 * MEGABYTE;
const CHUNK_ROWS = 65_536;

/** The bucket failed, not the file, so trying again may help. */
class ReadError extends Error {}

/** A row's line number is its place in the file. */
export async function* convert({ source }: Input): AsyncGenerator<Uint8Array> {
  try {
    yield* jsonl(source);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof ReadError) throw error.cause;
    throw unreadable(
      source,
      `not a whole Parquet file (${messageOf(error)}); export it again, without gzip around it`,
    );
  }
}

async function* jsonl(source: Source): AsyncGenerator<Uint8Array> {
  const metadata = await parquetMetadataAsync(asFile(source));
  const repairs = parquetSchema(metadata).children.flatMap(({ element }) => {
    const repair = repairFor(element);
    return repair ? [{ column: element.name, repair }] : [];
  });
  for await (const rows of rowChunks(source, metadata)) {
    let output = "";
    for (const row of rows) {
      for (const { column, repair } of repairs) if (row[column] != null) row[column] = repair(row[column]);
      output += `${stringifyExact(row)}\n`;
      if (output.length < MEGABYTE / 16) continue;
      yield Buffer.from(output);
      output = "";
    }
    yield Buffer.from(output);
  }
}

/** Flat columns are decoded a few pages at a time. Nested ones can only be decoded by the row group. */
async function* rowChunks(source: Source, metadata: FileMetaData): AsyncGenerator<Cells[]> {
  const isFlat = parquetSchema(metadata).children.every(({ children }) => children.length === 0);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const [rows, bytes] = [Number(group.num_rows), Number(group.total_byte_size)];
    if (bytes > MAX_ROW_GROUP_BYTES) {
      const limit = `the limit of ${MAX_ROW_GROUP_BYTES / MEGABYTE} MB`;
      throw new Refusal(
        "dataset_too_large",
        `${source.name} has a row group over ${limit}; write it with a smaller row_group_size`,
      );
    }
    const step = isFlat ? Math.min(Math.ceil((rows * CHUNK_BYTES) / bytes), CHUNK_ROWS) : rows;
    const file = cachedAsyncBuffer(asFile(source), { minSize: 0 });
    for (const groupEnd = rowStart + rows; rowStart < groupEnd;) {
      const rowEnd = Math.min(rowStart + Math.max(step, 1), groupEnd);
      yield await parquetReadObjects({
        file,
        metadata,
        compressors,
        rowStart,
        rowEnd,
        parsers,
      });
      rowStart = rowEnd;
    }
  }
}

function asFile(source: Source): AsyncBuffer {
  return {
    byteLength: source.size,
    async slice(start, end = source.size) {
      const bytes = await readRange(source, start, Math.min(end, source.size)).catch((cause: unknown) => {
        throw new ReadError("read failed", { cause });
      });
      return bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length) as ArrayBuffer;
    },
  };
}
