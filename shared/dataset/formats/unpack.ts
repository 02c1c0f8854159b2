/** Decompresses a dataset file and converts it to UTF-8. */
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, Refusal } from "../../util/errors.ts";
import { MAX_UNPACK_RATIO, MEGABYTE, UNPACK_ALLOWANCE } from "../../util/limits.ts";
import { ReadAhead } from "../jsonl/read-ahead.ts";
import { type Source, unreadable } from "./source.ts";

export function isGzip(head: Uint8Array): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** A source's content: unpacked if it is gzip, and in UTF-8 with no byte-order mark. */
export async function* unpack(source: Source): AsyncGenerator<Uint8Array> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  const stored = new ReadAhead(source.read());
  let content = stored;
  try {
    if (isGzip(await stored.peek(2))) content = new ReadAhead(gunzip(stored.rest(), source));
    const encoding = getBOMEncoding(await content.peek(3));
    if (encoding === "utf-8") content.skip(3);
    yield* encoding?.startsWith("utf-16") ? toUtf8(content.rest(), encoding, source) : content.rest();
  } finally {
    await content.close();
    await stored.close();
  }
}

export function checkUnpackedSize(source: Source, packed: number, unpacked: number): void {
  if (unpacked <= UNPACK_ALLOWANCE + MAX_UNPACK_RATIO * packed) return;
  const limit = `${MAX_UNPACK_RATIO} times its size plus ${UNPACK_ALLOWANCE / MEGABYTE} MB`;
  throw new Refusal("dataset_too_large", `${source.name} unpacks to over ${limit}; send it as plain JSONL`);
}

async function* gunzip(chunks: AsyncIterable<Uint8Array>, source: Source): AsyncGenerator<Uint8Array> {
  const stream = createGunzip({ chunkSize: MEGABYTE / 4 });
  let unpacked = 0;
  try {
    // An error in either stream reaches the loop, so the callback has nothing to do.
    for await (const chunk of pipeline(Readable.from(chunks, { highWaterMark: 1 }), stream, () => {})) {
      unpacked += (chunk as Buffer).length;
      // Compared with the bytes read so far, so that the refusal comes early however large the file is.
      checkUnpackedSize(source, stream.bytesWritten, unpacked);
      yield chunk;
    }
  } catch (error) {
    if (!hasCode(error, "Z_")) throw error;
    throw unreadable(
      source,
      `the gzip data is damaged or cut short (${messageOf(error)}); copy the file again`,
    );
  }
}

async function* toUtf8(
  chunks: AsyncIterable<Uint8Array>,
  encoding: string,
  source: Source,
): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    decoder.decode();
  } catch (error) {
    if (!hasCode(error, "ERR_ENCODING_")) throw error;
    throw unreadable(source, "the UTF-16 text is damaged or cut short; save the file again as UTF-8");
  }
}

function hasCode(error: unknown, prefix: string): boolean {
  return error instanceof Error && "code" in error && String(error.code).startsWith(prefix);
}
