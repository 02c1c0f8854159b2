import type { Content } from "../../ports/bucket.ts";
import { asBuffer } from "../../util/bytes.ts";

const PIECE_BYTES = 8 * 1024 * 1024;

/** Yields at least one piece, and holds no more than one in memory. */
export async function* splitIntoPieces(content: Content): AsyncIterable<{ bytes: Buffer; isLast: boolean }> {
  let chunks: Buffer[] = [];
  let length = 0;
  for await (let rest of buffersOf(content)) {
    while (length + rest.length > PIECE_BYTES) {
      yield { bytes: Buffer.concat([...chunks, rest], PIECE_BYTES), isLast: false };
      rest = rest.subarray(PIECE_BYTES - length);
      chunks = [];
      length = 0;
    }
    chunks.push(rest);
    length += rest.length;
  }
  yield { bytes: chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks), isLast: true };
}

async function* buffersOf(content: Content): AsyncIterable<Buffer> {
  if (typeof content === "string") yield Buffer.from(content);
  else if (content instanceof Uint8Array) yield asBuffer(content);
  // A copy, since a stream may reuse its memory for the next chunk.
  else for await (const chunk of content) yield Buffer.from(chunk);
}
