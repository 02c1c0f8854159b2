/** Google's Cloud Storage client, with bounded retries and reads that resume. */
import type { Storage } from "@google-cloud/storage";
import { ObjectNotFound, type ReadOptions } from "../../ports/bucket.ts";
import { type Clock, MINUTE } from "../../util/clock.ts";
import { messageOf, Refusal } from "../../util/errors.ts";

/** The timeout includes the response's body. A read that takes longer is resumed. */
const REQUEST_TIMEOUT_MS = MINUTE;
const RETRY_DELAYS_MS = [250, 500, 1000, 2000, 4000, 8000];
const GRANTS = "reading needs roles/storage.objectViewer on the bucket, and writing roles/storage.objectUser";

interface Connection {
  projectId: string;
  emulator?: string;
  timeout?: number;
}

/** Replaces the SDK's retries, which have no bound and flood a service that is down. */
export class StorageClient {
  readonly #connection: Connection;
  readonly #clock: Clock;
  #storage?: Promise<Storage>;

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
  }

  connect(): Promise<Storage> {
    return (this.#storage ??= connect(this.#connection));
  }

  async call<T>(request: (storage: Storage) => Promise<T>): Promise<T> {
    const storage = await this.connect();
    for (let failures = 0; ; failures++) {
      try {
        return await request(storage);
      } catch (error) {
        await this.backOffOrThrow(error, failures);
      }
    }
  }

  /** Waits before a retry. Throws instead if the error is not transient or the retries are used up. */
  async backOffOrThrow(error: unknown, earlierFailures: number): Promise<void> {
    if (error instanceof ObjectNotFound) throw error;
    const status = httpStatusOf(error);
    if (status === 403)
      throw new Refusal("access_denied", `Cloud Storage refused access: ${messageOf(error)} (${GRANTS})`);
    const isTransient = status === undefined || status === 408 || status === 429 || status >= 500;
    const delay = RETRY_DELAYS_MS[earlierFailures];
    if (!isTransient || delay === undefined) {
      // The client's own error carries the request's body, which must not reach a log.
      throw Object.assign(new Error(`Cloud Storage failed: ${messageOf(error)}`), { code: status });
    }
    await this.#clock.sleep(delay * (0.5 + Math.random()));
  }
}

/** The HTTP status of a failed request; `undefined` for a timeout or a broken connection. */
export function httpStatusOf(error: unknown): number | undefined {
  const { code } = error as { code?: unknown };
  return typeof code === "number" && code >= 300 ? code : undefined;
}

async function connect({ projectId, emulator, timeout = REQUEST_TIMEOUT_MS }: Connection): Promise<Storage> {
  const { Storage } = await import("@google-cloud/storage");
  return new Storage({
    projectId,
    timeout,
    retryOptions: { autoRetry: false },
    // With a key the client does not look for credentials, so none can reach an emulator.
    ...(emulator && {
      apiEndpoint: emulator.includes("://") ? emulator : `http://${emulator}`,
      apiKey: "none",
    }),
  });
}

/** Streams an object. After a broken connection it resumes at the same byte of the same generation. */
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
      if (httpStatusOf(error) === 416) return;
      if (httpStatusOf(error) === 404) throw objectNotFound(bucket, name);
      await client.backOffOrThrow(error, failures++);
    }
  }
}

export function objectNotFound(bucket: string, name: string): ObjectNotFound {
  return new ObjectNotFound(`gs://${bucket}/${name} does not exist, or has changed.`);
}
