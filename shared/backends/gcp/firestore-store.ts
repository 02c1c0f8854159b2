/** The `Store` port on Firestore. */
import type * as Sdk from "@google-cloud/firestore";
import type { Query, Store, Stored, Write } from "../../ports/store.ts";
import type { Clock } from "../../util/clock.ts";
import { GRPC } from "../../util/grpc.ts";
import { type EncodedWrite, encodeWrites, isDocumentId } from "../documents.ts";
import { isLive, readVersion, toDocument, toFirestoreId, toStored, versionOf } from "./firestore-document.ts";

const CONDITION_CODES = new Set([GRPC.notFound, GRPC.alreadyExists, GRPC.failedPrecondition]);
const COMMIT_TRIES = 5;
const PAGE_SIZE = 300;

interface Connection {
  projectId: string;
  databaseId: string;
  emulator?: string;
}

interface Client {
  sdk: typeof Sdk;
  database: Sdk.Firestore;
}

/** Commits use preconditions instead of transactions, which take locks and are slow under contention. */
export class FirestoreStore implements Store {
  readonly #connection: Connection;
  readonly #clock: Clock;
  #client?: Promise<Client>;

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
  }

  async get<T>(collection: string, id: string): Promise<Stored<T> | undefined> {
    return (await this.getMany<T>(collection, [id]))[0];
  }

  async getMany<T>(collection: string, ids: string[]): Promise<(Stored<T> | undefined)[]> {
    const wanted = [...new Set(ids)].filter(isDocumentId);
    const snapshots = await this.#read(wanted.map((id) => ({ collection, id })));
    const found = new Map(wanted.map((id, at) => [id, snapshots[at]]));
    return ids.map((id) => {
      const snapshot = found.get(id);
      return snapshot && isLive(snapshot, this.#clock.now()) ? toStored<T>(snapshot) : undefined;
    });
  }

  async query<T>(collection: string, query: Query): Promise<Stored<T>[]> {
    let rest = buildQuery(await this.#connect(), collection, query);
    const found: Stored<T>[] = [];
    // Firestore takes a day or so to delete expired documents, so skip them, reading ever larger pages.
    for (let size = query.limit; found.length < query.limit; size = Math.min(2 * size, PAGE_SIZE)) {
      const { docs } = await rest.limit(size).get();
      for (const snapshot of docs) if (isLive(snapshot, this.#clock.now())) found.push(toStored<T>(snapshot));
      if (docs.length < size) break;
      rest = rest.startAfter(docs.at(-1));
    }
    return found.slice(0, query.limit);
  }

  async commit(writes: Write[]): Promise<boolean> {
    const wanted = encodeWrites(writes);
    let attempt: EncodedWrite[] | undefined = wanted;
    for (let tries = 1; attempt; tries++) {
      try {
        await this.#send(attempt);
        return true;
      } catch (error) {
        if (!isConditionError(error) || tries === COMMIT_TRIES) throw error;
      }
      attempt = await this.#retryableWrites(wanted);
    }
    return false;
  }

  async purge(collection: string): Promise<void> {
    const { database } = await this.#connect();
    const now = new Date(this.#clock.now());
    const expired = database.collection(collection).where("expires_at", "<=", now).select().limit(PAGE_SIZE);
    for (let size = PAGE_SIZE; size === PAGE_SIZE;) {
      const { docs } = await expired.get();
      const batch = database.batch();
      for (const { ref, updateTime } of docs) batch.delete(ref, { lastUpdateTime: updateTime });
      try {
        if (docs.length > 0) await batch.commit();
        size = docs.length;
      } catch (error) {
        // One of them was renewed or deleted meanwhile, so look again.
        if (!isConditionError(error)) throw error;
      }
    }
  }

  async close(): Promise<void> {
    await (await this.#client)?.database.terminate();
  }

  /**
   * Rereads the documents after a rejected commit. Returns undefined if a condition really fails. Otherwise returns
   * the writes to retry, in which a create replaces the expired document that blocked it.
   */
  async #retryableWrites(writes: EncodedWrite[]): Promise<EncodedWrite[] | undefined> {
    const conditional = writes.filter(({ ifVersion }) => ifVersion !== undefined);
    const snapshots = await this.#read(conditional);
    const revised = new Map<EncodedWrite, EncodedWrite>();
    for (const [at, write] of conditional.entries()) {
      const snapshot = snapshots[at]!;
      const version = snapshot.exists ? versionOf(snapshot) : null;
      const holds =
        write.ifVersion === null ? !isLive(snapshot, this.#clock.now()) : write.ifVersion === version;
      if (!holds) return undefined;
      revised.set(write, { ...write, ifVersion: version });
    }
    return writes.map((write) => revised.get(write) ?? write);
  }

  async #send(writes: EncodedWrite[]): Promise<void> {
    if (writes.length === 0) return;
    const client = await this.#connect();
    const batch = client.database.batch();
    for (const write of writes) addWrite(client, batch, write);
    await batch.commit();
  }

  async #read(addresses: { collection: string; id: string }[]): Promise<Sdk.DocumentSnapshot[]> {
    if (addresses.length === 0) return [];
    const { database } = await this.#connect();
    return database.getAll(...addresses.map(({ collection, id }) => locate(database, collection, id)));
  }

  #connect(): Promise<Client> {
    return (this.#client ??= connect(this.#connection));
  }
}

async function connect({ emulator, ...settings }: Connection): Promise<Client> {
  const sdk = await import("@google-cloud/firestore");
  return {
    sdk,
    database: new sdk.Firestore(emulator ? { ...settings, host: emulator, ssl: false } : settings),
  };
}

function locate(database: Sdk.Firestore, collection: string, id: string): Sdk.DocumentReference {
  return database.collection(collection).doc(toFirestoreId(id));
}

function isConditionError(error: unknown): boolean {
  return CONDITION_CODES.has((error as { code: number }).code);
}

function addWrite({ sdk, database }: Client, batch: Sdk.WriteBatch, write: EncodedWrite): void {
  const { json, ifVersion } = write;
  const ref = locate(database, write.collection, write.id);
  if (ifVersion === undefined) {
    if (json === undefined) batch.delete(ref);
    else batch.set(ref, toDocument(write));
  } else if (ifVersion === null) {
    if (json === undefined) batch.delete(ref, { exists: false });
    else batch.create(ref, toDocument(write));
  } else {
    const [seconds, nanoseconds, ...oldFields] = readVersion(ifVersion);
    const precondition = { lastUpdateTime: new sdk.Timestamp(seconds, nanoseconds) };
    if (json === undefined) return void batch.delete(ref, precondition);
    // Only `update` takes a precondition, and it keeps old fields unless they are cleared by name.
    const cleared = Object.fromEntries(oldFields.map((name) => [name, sdk.FieldValue.delete()]));
    const [path, value, ...more] = Object.entries({ ...cleared, ...toDocument(write) }).flatMap(
      ([name, content]): unknown[] => [new sdk.FieldPath(name), content],
    );
    batch.update(ref, path as Sdk.FieldPath, value, ...more, precondition);
  }
}

function buildQuery({ sdk, database }: Client, collection: string, query: Query): Sdk.Query {
  const { where = {}, orderBy, after } = query;
  const direction = query.descending ? "desc" : "asc";
  let built: Sdk.Query = database.collection(collection);
  for (const [name, value] of Object.entries(where))
    built = built.where(new sdk.FieldPath(name), "==", value);
  if (orderBy !== undefined) built = built.orderBy(new sdk.FieldPath(orderBy), direction);
  built = built.orderBy(sdk.FieldPath.documentId(), direction);
  if (!after) return built;
  const id = toFirestoreId(after.id);
  return orderBy === undefined ? built.startAfter(id) : built.startAfter(after.value, id);
}
