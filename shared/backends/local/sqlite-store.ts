/** The `Store` port on SQLite. */
import { randomUUID } from "node:crypto";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import type { Query, Store, Stored, Write } from "../../ports/store.ts";
import { type Clock, MINUTE, systemClock } from "../../util/clock.ts";
import { remembered } from "../../util/process-state.ts";
import { type EncodedWrite, encodeWrites } from "../documents.ts";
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
`;
const BY_ID = "collection = :collection AND id = :id";
const CHECKPOINT_TRIES = 100;

export class SqliteStore implements Store {
  readonly #database: DatabaseSync;
  readonly #clock: Clock;
  readonly #statements = new Map<string, StatementSync>();

  /** Open it under the home's lock: switching a new database to WAL does not wait for other openers. */
  constructor(path: string, clock: Clock) {
    this.#database = new DatabaseSync(path, { timeout: MINUTE });
    this.#database.exec(SETUP);
    this.#clock = clock;
  }

  async get<T>(collection: string, id: string): Promise<Stored<T> | undefined> {
    const select = this.#prepare(`SELECT id, version, data FROM documents WHERE ${BY_ID} AND ${IS_LIVE}`);
    const row = select.get({ collection, id, now: this.#clock.now() });
    return row && decode<T>(row);
  }

  async getMany<T>(collection: string, ids: string[]): Promise<(Stored<T> | undefined)[]> {
    return Promise.all(this.#transact("DEFERRED", () => ids.map((id) => this.get<T>(collection, id))));
  }

  async query<T>(collection: string, query: Query): Promise<Stored<T>[]> {
    const { sql, parameters, index } = planQuery(query);
    if (index && !this.#statements.has(sql)) this.#transact("IMMEDIATE", () => this.#database.exec(index));
    const rows = this.#prepare(sql).all({ ...parameters, collection, now: this.#clock.now() });
    return rows.map((row) => decode<T>(row));
  }

  async commit(writes: Write[]): Promise<boolean> {
    const encoded = encodeWrites(writes);
    return this.#transact("IMMEDIATE", () => {
      if (!encoded.every((write) => this.#conditionHolds(write))) return false;
      const version = randomUUID();
      for (const write of encoded) this.#apply(write, version);
      return true;
    });
  }

  async purge(collection: string): Promise<void> {
    this.#prepare("DELETE FROM documents WHERE collection = ? AND expires_at <= ?").run(
      collection,
      this.#clock.now(),
    );
    await this.#emptyLog();
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  /** Empties the write-ahead log, which holds old copies of pages. Only one connection at a time can do so. */
  async #emptyLog(): Promise<void> {
    for (let tries = 1; this.#prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy; tries++) {
      if (tries === CHECKPOINT_TRIES) throw new Error("The store is too busy to erase deleted data.");
      await systemClock.sleep(tries);
    }
  }

  #conditionHolds({ collection, id, ifVersion }: Write): boolean {
    if (ifVersion === undefined) return true;
    const select = this.#prepare(`SELECT version, ${IS_LIVE} AS live FROM documents WHERE ${BY_ID}`);
    const row = select.get({ collection, id, now: this.#clock.now() });
    return ifVersion === null ? !row?.live : row?.version === ifVersion;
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

  #transact<T>(mode: "DEFERRED" | "IMMEDIATE", work: () => T): T {
    this.#database.exec(`BEGIN ${mode}`);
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
