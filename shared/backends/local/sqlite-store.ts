/** The `Store` port on SQLite. */
import { randomUUID } from "node:crypto";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { Query, Store, Stored, Write } from "../../ports/store.ts";
import { type Clock, SECOND, systemClock } from "../../util/clock.ts";
import type { Cells } from "../../util/json.ts";
import { remembered } from "../../util/process-state.ts";
import { checkCommitSize, type EncodedWrite, encodeWrites } from "../documents.ts";
import { flush } from "./files.ts";
import { BLOCKING_WAIT_MS, isBusy, LockQueue, LONGEST_WAIT_MS } from "./lock-queue.ts";
import { IS_LIVE, planQuery } from "./sqlite-query.ts";

const PAGE_BYTES = 1024;

// Deleted text must leave the file, but `secure_delete` misses the stale copies of rows that rebalancing leaves. SQLite
// never moves overflow pages, so a page of `padding` pushes any data that contains text onto those.
const SETUP = `
  PRAGMA page_size = ${PAGE_BYTES};
  PRAGMA journal_mode = WAL;
  PRAGMA wal_autocheckpoint = 16000;
  PRAGMA synchronous = NORMAL;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS documents (
    collection TEXT NOT NULL,
    id TEXT NOT NULL,
    version TEXT NOT NULL,
    expires_at REAL,
    fields TEXT,
    padding BLOB,
    data TEXT NOT NULL,
    PRIMARY KEY (collection, id)
  );
  CREATE INDEX IF NOT EXISTS expiry ON documents (collection, expires_at) WHERE expires_at IS NOT NULL;
  PRAGMA busy_timeout = ${BLOCKING_WAIT_MS};
`;
const BY_ID = "collection = :collection AND id = :id";
const CHECKPOINT_TRIES = 60;

export class SqliteStore implements Store {
  readonly #database: DatabaseSync;
  readonly #logPath: string;
  readonly #clock: Clock;
  readonly #statements = new Map<string, StatementSync>();
  /** Apart, because a writer elsewhere holds up only writes. */
  readonly #reads: LockQueue;
  readonly #writes: LockQueue;
  #nextCheckpoint: NodeJS.Timeout | undefined;

  /** Open it under the home's lock: switching a new database to WAL does not wait for other openers. */
  constructor(path: string, clock: Clock) {
    this.#database = new DatabaseSync(path, { timeout: LONGEST_WAIT_MS });
    this.#database.exec(SETUP);
    this.#logPath = `${path}-wal`;
    this.#clock = clock;
    this.#reads = new LockQueue(path);
    this.#writes = new LockQueue(path);
  }

  async get<T>(collection: string, id: string): Promise<Stored<T> | undefined> {
    return this.#reads.run(() => this.#select<T>(collection, id));
  }

  async getMany<T>(collection: string, ids: string[]): Promise<(Stored<T> | undefined)[]> {
    const rows = await this.#reads.run(() => this.#selectMany("id, version, data", collection, ids));
    return rows.map((row) => row && decode<T>(row));
  }

  async query<T>(collection: string, query: Query): Promise<Stored<T>[]> {
    const { sql, parameters, index } = planQuery(query);
    const select = (statement: string): Record<string, unknown>[] =>
      this.#prepare(statement).all({ ...parameters, collection, now: this.#clock.now() });
    const rows = await this.#reads.run(() => {
      if (!index || this.#statements.has(sql) || this.#tryToCreate(index)) return select(sql);
      return select(sql.replace(/ INDEXED BY \w+/, ""));
    });
    return rows.map((row) => decode<T>(row));
  }

  async commit(writes: Write[]): Promise<boolean> {
    const encoded = encodeWrites(writes);
    const applyAll = (): boolean => {
      checkCommitSize(encoded, (deleted) => this.#bytesOf(deleted));
      if (!this.#conditionsHold(encoded)) return false;
      const version = randomUUID();
      for (const write of encoded) this.#apply(write, version);
      return true;
    };
    return this.#writes.run(() => this.#transact(applyAll));
  }

  /** A commit is in the log, and SQLite itself flushes what it moves from there. It holds no lock on that file. */
  flush(): Promise<void> {
    return flush(this.#logPath, "file");
  }

  async purge(collection: string): Promise<void> {
    const sql = "DELETE FROM documents WHERE collection = ? AND expires_at <= ?";
    await this.#writes.run(() => this.#prepare(sql).run(collection, this.#clock.now()));
    for (let tries = 1; !this.#nextCheckpoint && !this.#emptyLog(); tries++) {
      if (tries < CHECKPOINT_TRIES) await systemClock.sleep(tries);
      else this.#emptyLogLater();
    }
  }

  close(): void {
    clearInterval(this.#nextCheckpoint);
    if (this.#database.isOpen) this.#database.close();
  }

  /** Empties the write-ahead log, which holds old copies of pages. False while another connection is using it. */
  #emptyLog(): boolean {
    return !this.#prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy;
  }

  /** A backup keeps the log in use for as long as it reads, and nobody should wait for that. */
  #emptyLogLater(): void {
    this.#nextCheckpoint ??= setInterval(() => {
      try {
        if (!this.#emptyLog()) return;
      } catch {
        // A full disk, for one, may pass as well.
        return;
      }
      clearInterval(this.#nextCheckpoint);
      this.#nextCheckpoint = undefined;
    }, SECOND).unref();
  }

  /** False if the index is new and another connection is writing. A later query then creates it. */
  #tryToCreate(index: string): boolean {
    try {
      this.#database.exec(index);
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  #select<T>(collection: string, id: string): Stored<T> | undefined {
    const select = this.#prepare(`SELECT id, version, data FROM documents WHERE ${BY_ID} AND ${IS_LIVE}`);
    const row = select.get({ collection, id, now: this.#clock.now() });
    return row && decode<T>(row);
  }

  /** One statement for all, since starting one costs more than looking an id up. */
  #selectMany(columns: string, collection: string, ids: string[], where = IS_LIVE): (Cells | undefined)[] {
    const select = this.#prepare(
      `SELECT place, ${columns} FROM (SELECT key AS place, value AS wanted FROM json_each(:ids))
       CROSS JOIN documents ON collection = :collection AND id = wanted WHERE ${where}`,
    );
    const rows: (Cells | undefined)[] = ids.map(() => undefined);
    for (const row of select.all({ collection, ids: JSON.stringify(ids), now: this.#clock.now() }))
      rows[row.place as number] = row;
    return rows;
  }

  #bytesOf({ collection, id }: Write): number {
    const select = this.#prepare(`SELECT octet_length(data) AS bytes FROM documents WHERE ${BY_ID}`);
    return Number(select.get({ collection, id })?.bytes ?? 0);
  }

  #conditionsHold(writes: Write[]): boolean {
    const conditional = writes.filter(({ ifVersion }) => ifVersion !== undefined);
    return [...Map.groupBy(conditional, ({ collection }) => collection)].every(([collection, own]) => {
      const ids = own.map(({ id }) => id);
      const rows = this.#selectMany(`version, ${IS_LIVE} AS live`, collection, ids, "TRUE");
      return own.every(({ ifVersion }, i) =>
        ifVersion === null ? !rows[i]?.live : rows[i]?.version === ifVersion,
      );
    });
  }

  #apply({ collection, id, json, fields, expiresAt }: EncodedWrite, version: string): void {
    if (json === undefined) {
      this.#prepare(`DELETE FROM documents WHERE ${BY_ID}`).run({ collection, id });
    } else {
      const replace = this.#prepare("REPLACE INTO documents VALUES (?, ?, ?, ?, ?, zeroblob(?), ?)");
      const padding = json.includes('"') ? PAGE_BYTES : 0;
      replace.run(collection, id, version, expiresAt ?? null, JSON.stringify(fields ?? {}), padding, json);
    }
  }

  #transact<T>(work: () => T): T {
    this.#database.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#database.exec("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.#database.exec("ROLLBACK");
    }
  }

  #prepare(sql: string): StatementSync {
    return remembered(this.#statements, sql, () => this.#database.prepare(sql));
  }
}

function decode<T>({ id, version, data }: Record<string, unknown>): Stored<T> {
  return { id: id as string, version: version as string, data: JSON.parse(data as string) as T };
}
