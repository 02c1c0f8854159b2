import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";
import { planQuery } from "../../../shared/backends/local/sqlite-query.ts";
import type { Query } from "../../../shared/ports/store.ts";
import { ManualClock } from "../../fakes/memory-backend.ts";
import { temporaryBackend } from "./temporary-home.ts";

it("leaves no trace of expired, deleted or replaced text in its files after a purge", async () => {
  const clock = new ManualClock(0);
  const { store, home } = temporaryBackend(clock);
  const marksOnDisk = () => {
    const files = ["store.sqlite", "store.sqlite-wal"].map((name) =>
      readFileSync(join(home, name), "latin1"),
    );
    return new Set(files.join().match(/secret\d+;/g));
  };
  // Mixed sizes and scattered deletes make SQLite move the remaining rows between pages.
  const writes = Array.from({ length: 4000 }, (_, n) => {
    const [size, life] = hash("sha256", `${n}`, "buffer");
    const expiresAt = 1 + (life! % 12);
    const data = `secret${expiresAt};`.repeat(2 + 300 * (size! / 255) ** 4);
    return { collection: "events", id: `${n}`, data, expiresAt };
  });
  await store.commit(writes);
  for (let left = 11; left > 0; left--) {
    await clock.advance(1);
    await store.purge("events");
    expect(marksOnDisk().size).toBe(left);
  }
  const last = writes.filter(({ expiresAt }) => expiresAt === 12);
  await store.commit(last.map((write, at) => ({ ...write, data: at % 2 ? "other" : undefined })));
  await store.purge("events");
  expect(marksOnDisk().size).toBe(0);
});

it.each<[Omit<Query, "limit">, string]>([
  [{ after: { id: "a" } }, "(collection=? AND id>?)"],
  [{ where: { run: "a" }, after: { id: "a" } }, "(collection=? AND <expr>=? AND id>?)"],
  [{ orderBy: "n", after: { id: "a", value: 1 } }, "(collection=? AND <expr>>?"],
  [{ where: { run: "a", open: true }, orderBy: "n" }, "(collection=? AND <expr>=? AND <expr>=?"],
  [{ where: { run: "a" }, orderBy: "n", descending: true, after: { id: "a", value: 1 } }, "<expr><?)"],
])("answers %j from an index, with no sort", async (shape, search) => {
  const { store, home } = temporaryBackend();
  const query = { ...shape, limit: 5 };
  await store.query("batches", query);
  const { sql, parameters } = planQuery(query);
  using database = new DatabaseSync(join(home, "store.sqlite"));
  const steps = database.prepare(`EXPLAIN QUERY PLAN ${sql}`).all({ ...parameters, collection: "a", now: 0 });
  expect(steps.map(({ detail }) => detail)).toEqual([expect.stringContaining(search)]);
});

it("does not wait for a backup to purge, and erases the text once the backup has ended", async () => {
  const clock = new ManualClock(0);
  const { store, home } = temporaryBackend(clock);
  await store.commit([{ collection: "events", id: "a", data: "secret", expiresAt: 1 }]);
  using backup = new DatabaseSync(join(home, "store.sqlite"));
  backup.exec("BEGIN; SELECT count(*) FROM documents");
  await clock.advance(1);
  await store.purge("events");
  const onDisk = () =>
    ["", "-wal"].map((end) => readFileSync(join(home, `store.sqlite${end}`), "latin1")).join();
  expect(onDisk().includes("secret")).toBe(true);
  backup.exec("ROLLBACK");
  await expect.poll(() => onDisk().includes("secret"), { timeout: 20_000 }).toBe(false);
});

it("counts the documents that a commit deletes towards its limit, as Firestore does", async () => {
  const { store } = temporaryBackend();
  const writes = Array.from({ length: 12 }, (_, n) => ({ collection: "large", id: `${n}`, data: undefined }));
  for (const write of writes) await store.commit([{ ...write, data: "x".repeat(900_000) }]);
  await expect(store.commit(writes)).rejects.toThrow(/limit/);
  expect(await store.commit(writes.slice(1))).toBe(true);
});
