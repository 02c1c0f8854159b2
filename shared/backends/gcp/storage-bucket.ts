/** The `Bucket` port on Cloud Storage. */
import { hash, randomUUID } from "node:crypto";
import { extname } from "node:path/posix";
import type { FileMetadata, GetFilesOptions } from "@google-cloud/storage";
import pMap from "p-map";
import type { Bucket, Content, ObjectInfo, ObjectRef, ReadOptions } from "../../ports/bucket.ts";
import { asBuffer } from "../../util/bytes.ts";
import { objectNotFound, readObject, httpStatusOf, type StorageClient } from "./storage-client.ts";

/** The prefix of temporary objects. A lifecycle rule removes those that a crash leaves behind. */
const DRAFTS = ".drafts/";
const MAX_COMPOSE_SOURCES = 32;
const PARALLEL_REQUESTS = 16;
/** The client always uses this multipart boundary, so content that contains it needs a resumable upload. */
const BOUNDARY = "storage_multipart_boundary";

type Source = Omit<ObjectRef, "generation"> & { generation?: string };
type Condition = string | null | undefined;

export class StorageBucket implements Bucket {
  readonly #name: string;
  readonly #client: StorageClient;
  readonly #workBucket: string;

  constructor(name: string, client: StorageClient, workBucket: string) {
    this.#name = name;
    this.#client = client;
    this.#workBucket = workBucket;
  }

  uri(name: string): string {
    return `gs://${this.#name}/${name}`;
  }

  async stat(name: string): Promise<ObjectInfo | undefined> {
    const request = this.#client.call((storage) => storage.bucket(this.#name).file(name).getMetadata());
    const [metadata] = (await unless(404, request)) ?? [];
    return metadata && this.#describe(metadata);
  }

  read(name: string, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    return readObject(this.#client, this.#name, name, options);
  }

  /** Long content is uploaded in pieces and then composed, because a piece can be retried and a stream cannot. */
  async write(name: string, content: Content, options?: { ifGeneration?: string | null }): Promise<boolean> {
    const ifGeneration = options?.ifGeneration;
    const work = this.#sibling(this.#workBucket);
    return work.#withDrafts(name, async (newDraft) => {
      const drafts: string[] = [];
      for await (const { bytes, isLast } of splitIntoPieces(content)) {
        if (drafts.length === 0) {
          if (isLast) return this.#upload(name, bytes, ifGeneration);
          // Check the condition now, to avoid a long upload that is bound to be rejected.
          if (ifGeneration !== undefined && ifGeneration !== (await this.#generationOf(name))) return false;
        }
        const draft = newDraft();
        drafts.push(draft);
        await work.#upload(draft, bytes);
      }
      return this.#rewrite(await work.#join(drafts, newDraft), name, ifGeneration);
    });
  }

  async copy(source: ObjectRef, name: string): Promise<void> {
    await this.#rewrite(source, name);
  }

  async compose(source: { bucket: string; names: string[] }, name: string): Promise<void> {
    if (await this.stat(name)) return;
    if (source.names.length === 0) {
      await this.#upload(name, Buffer.alloc(0), null);
      return;
    }
    const parts = this.#sibling(source.bucket);
    try {
      await parts.#withDrafts(name, async (newDraft) =>
        this.#rewrite(await parts.#join(source.names, newDraft), name, null),
      );
    } catch (error) {
      // A concurrent compose that finished first may have deleted the parts.
      if (!(await this.stat(name))) throw error;
    }
  }

  async *list(prefix: string): AsyncIterable<ObjectInfo> {
    let pageToken: string | undefined;
    do {
      const [files, next] = await this.#client.call((storage) =>
        storage.bucket(this.#name).getFiles({ prefix, autoPaginate: false, ...(pageToken && { pageToken }) }),
      );
      // The console makes a "folder" by creating an empty object with such a name.
      const objects = files.filter(({ name }) => !name.endsWith("/") && !name.startsWith(DRAFTS));
      yield* objects.map(({ metadata }) => this.#describe(metadata));
      pageToken = (next as GetFilesOptions | null)?.pageToken;
    } while (pageToken);
  }

  async delete(name: string): Promise<void> {
    const request = this.#client.call((storage) => storage.bucket(this.#name).file(name).delete());
    await unless(404, request);
  }

  async #upload(name: string, bytes: Buffer, ifGeneration?: Condition): Promise<boolean> {
    const request = this.#client.call((storage) =>
      storage
        .bucket(this.#name)
        .file(name)
        .save(bytes, {
          resumable: bytes.includes(BOUNDARY),
          // The service checks this before it replaces anything; the client would check afterwards.
          metadata: { md5Hash: hash("md5", bytes, "base64") },
          validation: false,
          ...precondition(ifGeneration),
        }),
    );
    return conditionHeld(request);
  }

  async #rewrite(source: Source, name: string, ifGeneration?: Condition): Promise<boolean> {
    const request = this.#client.call((storage) =>
      storage
        .bucket(source.bucket)
        .file(source.name, { generation: source.generation })
        .copy(storage.bucket(this.#name).file(name), precondition(ifGeneration)),
    );
    return conditionHeld(request).catch((error: unknown) => {
      throw httpStatusOf(error) === 404 ? objectNotFound(source.bucket, source.name) : error;
    });
  }

  /** Composes the objects into a draft, in rounds: the service joins 32 at a time, and only within one bucket. */
  async #join(names: string[], newDraft: () => string): Promise<Source> {
    const groups = Array.from({ length: Math.ceil(names.length / MAX_COMPOSE_SOURCES) }, (_, at) =>
      names.slice(at * MAX_COMPOSE_SOURCES, (at + 1) * MAX_COMPOSE_SOURCES),
    );
    const joinGroup = async (group: string[]): Promise<string> => {
      const draft = newDraft();
      await this.#client.call(async (storage) => {
        try {
          await storage.bucket(this.#name).combine(group, draft);
        } catch (error) {
          await this.#requireAll(group);
          throw error;
        }
      });
      return draft;
    };
    // Every request ends before a failure is reported, so that no draft appears after the clean-up.
    const drafts = await pMap(groups, joinGroup, {
      concurrency: PARALLEL_REQUESTS,
      stopOnError: false,
    }).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
    return drafts.length === 1 ? { bucket: this.#name, name: drafts[0]! } : this.#join(drafts, newDraft);
  }

  /** Throws `ObjectNotFound` for the first object that is missing. */
  async #requireAll(names: string[]): Promise<void> {
    const bucket = (await this.#client.connect()).bucket(this.#name);
    for (const name of names) {
      if (!(await unless(404, bucket.file(name).getMetadata()))) throw objectNotFound(this.#name, name);
    }
  }

  async #generationOf(name: string): Promise<string | null> {
    return (await this.stat(name))?.generation ?? null;
  }

  /** Deletes the drafts after `work`. They share the extension of `name`, which sets their content type. */
  async #withDrafts<T>(name: string, work: (newDraft: () => string) => Promise<T>): Promise<T> {
    const drafts: string[] = [];
    try {
      return await work(() => {
        const draft = DRAFTS + randomUUID() + extname(name);
        drafts.push(draft);
        return draft;
      });
    } finally {
      await pMap(drafts, (draft) => this.delete(draft).catch(() => {}), { concurrency: PARALLEL_REQUESTS });
    }
  }

  #sibling(name: string): StorageBucket {
    return new StorageBucket(name, this.#client, this.#workBucket);
  }

  #describe({ name, generation, size, timeCreated }: FileMetadata): ObjectInfo {
    return {
      bucket: this.#name,
      name: name!,
      generation: String(generation),
      size: Number(size ?? 0),
      created: Date.parse(timeCreated!),
    };
  }
}

function precondition(ifGeneration: Condition): {
  preconditionOpts?: { ifGenerationMatch: string | number };
} {
  return ifGeneration === undefined ? {} : { preconditionOpts: { ifGenerationMatch: ifGeneration ?? 0 } };
}

async function conditionHeld(request: Promise<unknown>): Promise<boolean> {
  const held = request.then(() => true);
  return (await unless(412, held)) ?? false;
}

/** Resolves to undefined if the request fails with this HTTP status. */
function unless<T>(status: number, request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (httpStatusOf(error) === status) return undefined;
    throw error;
  });
}

const PIECE_BYTES = 8 * 1024 * 1024;

/** Yields at least one piece, and holds no more than one in memory. */
async function* splitIntoPieces(content: Content): AsyncIterable<{ bytes: Buffer; isLast: boolean }> {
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
