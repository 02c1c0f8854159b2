import { ObjectNotFound, type ReadOptions } from "../../ports/bucket.ts";
import { statusOf, type StorageClient } from "./storage-client.ts";

/** A broken stream is taken up again where it stopped, in the generation that it began in. */
export async function* readObject(
  client: StorageClient,
  bucket: string,
  name: string,
  options: ReadOptions,
): AsyncIterable<Uint8Array> {
  const { end = Infinity } = options;
  let { start: position = 0, generation } = options;
  const storage = await client.connect();

  for (let failures = 0; position < end;) {
    // The offset of the next byte that the response brings.
    let offset = position;
    const stream = storage
      .bucket(bucket)
      .file(name, { generation })
      .createReadStream({
        decompress: false,
        // The client's checksum is slow JavaScript, and cannot cover a range or a resumed read.
        validation: false,
        ...(position > 0 && { start: position }),
        ...(end < Infinity && { end: end - 1 }),
      })
      .on("response", ({ status, headers }: Response) => {
        generation ??= headers.get("x-goog-generation") ?? undefined;
        // For an object stored with a content encoding, the service may ignore the range.
        if (status === 200) offset = 0;
      });
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        const wanted = chunk.subarray(Math.max(0, position - offset), end - offset);
        offset += chunk.length;
        if (wanted.length === 0) continue;
        position += wanted.length;
        failures = 0;
        yield wanted;
        if (offset > end) break;
      }
      return;
    } catch (error) {
      // The range begins past the last byte.
      if (statusOf(error) === 416) return;
      if (statusOf(error) === 404) throw objectNotFound(bucket, name);
      await client.backOffOrThrow(error, failures++);
    }
  }
}

export function objectNotFound(bucket: string, name: string): ObjectNotFound {
  return new ObjectNotFound(`gs://${bucket}/${name} does not exist, or has changed.`);
}
