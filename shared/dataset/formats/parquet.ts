/** Converts Parquet to JSONL, keeping the digits that the library's doubles and dates would change. */
import {
  type AsyncBuffer,
  cachedAsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
  type SchemaElement,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { asBuffer } from "../../util/bytes.ts";
import { DAY } from "../../util/clock.ts";
import { messageOf, Refusal } from "../../util/errors.ts";
import { type Cells, parseVerbatim, stringifyExact } from "../../util/json.ts";
import { MAX_ROW_GROUP_BYTES, MEGABYTE } from "../../util/limits.ts";
import { type Input, readRange, type Source, unreadable } from "./source.ts";

const CHUNK_BYTES = 4 * MEGABYTE;
const CHUNK_ROWS = 65_536;

/** Wraps an error of the bucket, which may be transient, to tell it from a damaged file. */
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

/** Turns a decoded value into the one that the file means. */
type Repair = (value: unknown) => unknown;

const parsers = {
  jsonFromBytes: (bytes: Uint8Array | undefined): unknown =>
    bytes && parseVerbatim(asBuffer(bytes).toString()),
  dateFromDays: (days: number): string =>
    new Date(days * DAY).toISOString().slice(0, -"T00:00:00.000Z".length),
  timestampFromMicroseconds: (count: bigint): string => timestamp(count, 3),
  timestampFromNanoseconds: (count: bigint): string => timestamp(count, 6),
};

/** The repair that a column needs, if any. For a decimal, it edits the schema so that the library leaves it raw. */
function repairFor(element: SchemaElement): Repair | undefined {
  if (element.type === "FLOAT") return (value) => shortestFloat(value as number);
  const logical = element.logical_type?.type === "DECIMAL" ? element.logical_type : undefined;
  if ((!logical && element.converted_type !== "DECIMAL") || element.type === "BYTE_ARRAY") return undefined;
  const scale = element.scale ?? logical?.scale ?? 0;
  delete element.converted_type;
  delete element.logical_type;
  return (value) => decimal(value as number | bigint | Uint8Array, scale);
}

/** The shortest decimal for a 32-bit float: 0.1, not 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

function decimal(stored: number | bigint | Uint8Array, scale: number): unknown {
  const units =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x${asBuffer(stored).toString("hex")}`))
      : BigInt(stored);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, "0");
  const fraction = scale > 0 ? `.${digits.slice(-scale)}` : "";
  return parseVerbatim(`${units < 0n ? "-" : ""}${digits.slice(0, digits.length - scale)}${fraction}`);
}

/** `count` is in units that are `places` decimal places finer than a millisecond. */
function timestamp(count: bigint, places: number): string {
  const scale = 10n ** BigInt(places);
  const rest = ((count % scale) + scale) % scale;
  const iso = new Date(Number((count - rest) / scale)).toISOString();
  return `${iso.slice(0, -1)}${String(rest).padStart(places, "0")}Z`;
}
