/** Converts a dataset's files, in any supported format, to one stream of JSONL. */
import { contentStart, fileLine, LINE_FEED } from "../jsonl/lines.ts";
import { ReadAhead } from "../jsonl/read-ahead.ts";
import { formatOf, JSONL, OTLP } from "./index.ts";
import { HEAD_BYTES, type Reading, readRange, type Source, unreadable } from "./source.ts";
import { checkUnpackedSize, isGzip, unpack } from "./unpack.ts";

export type { Source };

/** True if the source can be copied as it is, with no need of `toJsonl`. */
export async function isPlainJsonl(source: Source, reading: Reading = {}): Promise<boolean> {
  const head = await readRange(source, 0, Math.min(source.size, HEAD_BYTES));
  const text = head.toString("latin1", contentStart(head, 0, 0));
  return !isGzip(head) && formatOf(source.name, text, reading) === JSONL;
}

/** True if the first file that has any content is of traces. */
export async function holdsTraces(sources: Source[], reading: Reading): Promise<boolean> {
  for (const source of sources) {
    const content = new ReadAhead(unpack(source));
    const head = await content.peek(HEAD_BYTES).finally(() => content.close());
    if (head.length > 0) return formatOf(source.name, head.toString("latin1"), reading) === OTLP;
  }
  return false;
}

/** The sources' rows, one after another, as JSONL. Throws a `Refusal` for a file that cannot be read. */
export async function* toJsonl(
  sources: Source[],
  reading: Reading = {},
  scratchBytes?: number,
): AsyncGenerator<Uint8Array> {
  if (await holdsTraces(sources, reading)) {
    const { tracesToJsonl } = await import("../traces/files/convert.ts");
    return yield* tracesToJsonl(sources, { scratchBytes });
  }
  for (const source of sources) {
    if (sources.length > 1) yield fileLine(source.name);
    let lastByte: number | undefined = LINE_FEED;
    let size = 0;
    for await (const chunk of convert(source, reading)) {
      if (chunk.length === 0) continue;
      checkUnpackedSize(source, source.size, (size += chunk.length));
      lastByte = chunk.at(-1);
      yield chunk;
    }
    if (lastByte !== LINE_FEED) yield Uint8Array.of(LINE_FEED);
  }
}

async function* convert(source: Source, { rows, columns }: Reading): AsyncGenerator<Uint8Array> {
  const content = new ReadAhead(unpack(source));
  try {
    const head = (await content.peek(HEAD_BYTES)).toString("latin1");
    if (head === "") return;
    const format = formatOf(source.name, head, { rows, columns });
    if (typeof format === "string") throw unreadable(source, format);
    yield* (await format.load()).convert({ source, head, rows, columns, chunks: content.rest() });
  } finally {
    await content.close();
  }
}
