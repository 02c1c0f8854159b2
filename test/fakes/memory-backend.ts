/** The ports in memory, held to the same contract as the real ones. */
import { setImmediate } from "node:timers/promises";
import { checkCommitSize, encodeWrites } from "../../shared/backends/documents.ts";
import { MemoryQueue } from "../../shared/backends/local/memory-queue.ts";
import type { Backend } from "../../shared/ports/backend.ts";
import {
  type Bucket,
  type Content,
  type ObjectInfo,
  ObjectNotFound,
  type ObjectRef,
  type ReadOptions,
} from "../../shared/ports/bucket.ts";
import type { Queue } from "../../shared/ports/queue.ts";
import type { Fields, Query, Store, Stored, Write } from "../../shared/ports/store.ts";
import type { Clock } from "../../shared/util/clock.ts";

/** Time passes only in `advance`. */
export class ManualClock implements Clock {
  #now: number;
  #sleepers: { at: number; wake: () => void }[] = [];

  constructor(start = Date.UTC(2030, 0, 1)) {
    this.#now = start;
  }

  now() {
    return this.#now;
  }

  /** When the next sleeper is due, if there is one. */
  get nextWake(): number | undefined {
    return this.#sleepers[0]?.at;
  }

  async sleep(ms: number, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const sleeper = { at: this.#now + Math.max(0, ms), wake: resolve };
    const abort = () => {
      this.#sleepers = this.#sleepers.filter((other) => other !== sleeper);
      reject(signal?.reason);
    };
    this.#sleepers.splice(this.#sleepers.findLastIndex(({ at }) => at <= sleeper.at) + 1, 0, sleeper);
    signal?.addEventListener("abort", abort);
    await promise.finally(() => signal?.removeEventListener("abort", abort));
  }

  /** Wakes sleepers in order, and lets each run until it waits again. */
  async advance(ms: number) {
    const end = this.#now + ms;
    await setImmediate();
    while ((this.nextWake ?? Infinity) <= end) {
      const { at, wake } = this.#sleepers.shift()!;
      this.#now = Math.max(this.#now, at);
      wake();
      await setImmediate();
    }
    this.#now = Math.max(this.#now, end);
  }

  /** Jumps from sleeper to sleeper until `work` settles. It does not wait for real I/O before a jump. */
  async run<T>(work: Promise<T>): Promise<T> {
    const state = { isSettled: false };
    const settle = () => (state.isSettled = true);
    work.then(settle, settle);
    for (await setImmediate(); !state.isSettled;)
      await this.advance((this.nextWake ?? this.#now) - this.#now);
    return work;
  }
}

const READ_CHUNK_BYTES = 64 * 1024;
let lastStamp = 0;

export class MemoryBucket implements Bucket {
  readonly objects = new Map<string, { info: ObjectInfo; bytes: Buffer }>();
  readonly #name: string;
  readonly #clock: Clock;
  readonly #siblings: Map<string, MemoryBucket>;

  constructor(name = "bucket", clock: Clock = new ManualClock(), siblings = new Map<string, MemoryBucket>()) {
    this.#name = name;
    this.#clock = clock;
    this.#siblings = siblings.set(name, this);
  }

  uri(name: string) {
    return `gs://${this.#name}/${name}`;
  }

  async stat(name: string) {
    return this.objects.get(name)?.info;
  }

  async *read(name: string, { start, end, generation }: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const bytes = this.#bytesOf(this.#name, name, generation).subarray(start, end);
    for (let at = 0; at < bytes.length; at += READ_CHUNK_BYTES) {
      yield Buffer.from(bytes.subarray(at, at + READ_CHUNK_BYTES));
    }
  }

  async write(name: string, content: Content, { ifGeneration }: { ifGeneration?: string | null } = {}) {
    const chunks = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
    const bytes = Buffer.concat(await Array.fromAsync(chunks, (chunk) => Buffer.from(chunk)));
    const current = this.objects.get(name)?.info.generation ?? null;
    if (ifGeneration !== undefined && ifGeneration !== current) return false;
    this.#put(name, bytes);
    return true;
  }

  async copy(source: ObjectRef, name: string) {
    this.#put(name, this.#bytesOf(source.bucket, source.name, source.generation));
  }

  async compose(source: { bucket: string; names: string[] }, name: string) {
    if (this.objects.has(name)) return;
    this.#put(name, Buffer.concat(source.names.map((part) => this.#bytesOf(source.bucket, part))));
  }

  async *list(prefix: string): AsyncIterable<ObjectInfo> {
    const infos = [...this.objects.values()].map(({ info }) => info);
    yield* infos.filter(({ name }) => name.startsWith(prefix)).sort((a, b) => compare(a.name, b.name));
  }

  async delete(name: string) {
    this.objects.delete(name);
  }

  #put(name: string, bytes: Buffer) {
    const ref = { bucket: this.#name, name, generation: String(++lastStamp) };
    this.objects.set(name, { bytes, info: { ...ref, size: bytes.length, created: this.#clock.now() } });
  }

  #bytesOf(bucket: string, name: string, generation?: string) {
    const object = this.#siblings.get(bucket)?.objects.get(name);
    if (!object || (generation !== undefined && generation !== object.info.generation)) {
      throw new ObjectNotFound(`gs://${bucket}/${name} does not exist, or has changed.`);
    }
    return object.bytes;
  }
}

interface Document {
  id: string;
  version: string;
  json: string;
  fields: Fields;
  expiresAt: number;
}

export class MemoryStore implements Store {
  /** Expired documents stay here until they are purged. */
  readonly collections = new Map<string, Map<string, Document>>();
  readonly #clock: Clock;

  constructor(clock: Clock = new ManualClock()) {
    this.#clock = clock;
  }

  async get<T>(collection: string, id: string): Promise<Stored<T> | undefined> {
    const document = this.#documents(collection).get(id);
    return document && this.#isLive(document) ? decode<T>(document) : undefined;
  }

  async getMany<T>(collection: string, ids: string[]) {
    return Promise.all(ids.map((id) => this.get<T>(collection, id)));
  }

  async query<T>(collection: string, { where = {}, orderBy, descending, after, limit }: Query) {
    type Position = { id: string; value?: Fields[string] };
    const order = (a: Position, b: Position) =>
      (descending ? -1 : 1) *
      ((orderBy === undefined ? 0 : compare(a.value!, b.value!)) || compare(a.id, b.id));
    return [...this.#documents(collection).values()]
      .filter((document) => this.#isLive(document))
      .filter(({ fields }) => Object.entries(where).every(([name, value]) => fields[name] === value))
      .map((document) => ({ ...document, value: orderBy === undefined ? "" : document.fields[orderBy] }))
      .filter((document) => document.value !== undefined && (!after || order(document, after) > 0))
      .sort(order)
      .slice(0, limit)
      .map((document) => decode<T>(document));
  }

  async commit(writes: Write[]) {
    const encoded = encodeWrites(writes);
    checkCommitSize(encoded, ({ collection, id }) =>
      Buffer.byteLength(this.#documents(collection).get(id)?.json ?? ""),
    );
    if (!encoded.every((write) => this.#conditionHolds(write))) return false;
    const version = String(++lastStamp);
    for (const { collection, id, json, fields, expiresAt = Infinity } of encoded) {
      if (json === undefined) this.#documents(collection).delete(id);
      else this.#documents(collection).set(id, { id, version, json, fields: { ...fields }, expiresAt });
    }
    return true;
  }

  async purge(collection: string) {
    const documents = this.#documents(collection);
    for (const document of documents.values()) if (!this.#isLive(document)) documents.delete(document.id);
  }

  #conditionHolds({ collection, id, ifVersion }: Write) {
    const document = this.#documents(collection).get(id);
    if (ifVersion === null) return !document || !this.#isLive(document);
    return ifVersion === undefined || ifVersion === document?.version;
  }

  #isLive({ expiresAt }: Document) {
    return expiresAt > this.#clock.now();
  }

  #documents(collection: string) {
    if (!this.collections.has(collection)) this.collections.set(collection, new Map());
    return this.collections.get(collection)!;
  }
}

function decode<T>({ id, version, json }: Document): Stored<T> {
  return { id, version, data: JSON.parse(json) as T };
}

/** Numbers before text, and text by its UTF-8 bytes, as Google's services order them. */
function compare(a: Fields[string], b: Fields[string]) {
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return typeof a === "string" ? 1 : typeof b === "string" ? -1 : Number(a) - Number(b);
}

export interface MemoryBackend<C extends Clock = ManualClock, Q extends Queue = MemoryQueue> extends Backend {
  bucket(name: string): MemoryBucket;
  store: MemoryStore;
  clock: C;
  queue: Q;
  logs: { severity: string; message: string; fields?: Fields }[];
}

export function createMemoryBackend<C extends Clock = ManualClock, Q extends Queue = MemoryQueue>(
  options: { clock?: C; queue?: Q } = {},
): MemoryBackend<C, Q> {
  const clock = options.clock ?? (new ManualClock() as Clock as C);
  const buckets = new Map<string, MemoryBucket>();
  const logs: MemoryBackend["logs"] = [];
  return {
    bucket: (name) => buckets.get(name) ?? new MemoryBucket(name, clock, buckets),
    buckets: { datasets: "inbox", results: "results", work: "work" },
    queue: options.queue ?? (new MemoryQueue() as Queue as Q),
    store: new MemoryStore(clock),
    clock,
    log: (severity, message, fields) => void logs.push({ severity, message, fields }),
    logs,
  };
}
