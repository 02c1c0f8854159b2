import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import type { Fields, Query, Store, Write } from "../../shared/ports/store.ts";
import type { Clock } from "../../shared/util/clock.ts";
import { ManualClock } from "../fakes/memory-backend.ts";

export function storeContract(open: (clock: Clock) => Store) {
  function setUp() {
    const clock = new ManualClock();
    const store = open(clock);
    const collection = `c-${randomUUID()}`;
    const commit = (...writes: Omit<Write, "collection">[]) =>
      store.commit(writes.map((write) => ({ collection, ...write })));
    return {
      clock,
      store,
      collection,
      commit,
      get: (id: string) => store.get(collection, id),
      fill: (documents: Record<string, Fields>) =>
        commit(...Object.entries(documents).map(([id, fields]) => ({ id, data: id, fields }))),
      find: async (query: Partial<Query> = {}) =>
        (await store.query(collection, { limit: 100, ...query })).map(({ id }) => id),
    };
  }

  describe("Store", () => {
    it("returns any JSON as it was written", async () => {
      const { commit, get } = setUp();
      const odd = JSON.parse('{"__proto__": 1, "": [[1], [2.5]], "a/b.c": "\\ud800\\u0000河"}');
      for (const data of [odd, null, 0, false, "", "x".repeat(880_000)]) {
        expect(await commit({ id: "a", data })).toBe(true);
        expect(JSON.stringify((await get("a"))?.data)).toBe(JSON.stringify(data));
      }
    });

    it("takes any id without a slash", async () => {
      const { commit, get, find } = setUp();
      const ids = [".", "..", "10", "9", "__proto__", "a b%2F'", "é".repeat(250)];
      await commit(...ids.map((id) => ({ id, data: id })));
      for (const id of ids) expect(await get(id)).toMatchObject({ id, data: id });
      expect(await find()).toEqual(ids);
      expect(await find({ after: { id: "__proto__" } })).toEqual(ids.slice(5));
      for (const id of ["", "a/b", "a/b/c", "x".repeat(2000)]) expect(await get(id)).toBeUndefined();
    });

    it.each([
      [{ id: "a/b", data: 1 }, /no "\/"/],
      [{ id: "x".repeat(501), data: 1 }, /500 bytes/],
      [{ id: "a", data: "河".repeat(320_000) }, /limit/],
      [{ id: "a", data: 1, fields: { data: 1 } }, /reserved/],
      [{ id: "first", data: 1, ifVersion: null }, /after writing/],
    ])("rejects a commit that Firestore could not hold (%#)", async (write, message) => {
      const { commit, find } = setUp();
      await expect(commit({ id: "first", data: 1 }, write)).rejects.toThrow(message);
      expect(await find()).toEqual([]);
    });

    it("rejects a commit that is too large as a whole", async () => {
      const data = "x".repeat(900_000);
      const writes = Array.from({ length: 12 }, (_, at) => ({ id: `${at}`, data }));
      await expect(setUp().commit(...writes)).rejects.toThrow(/limit/);
    });

    it("gets many in the order asked, from one collection", async () => {
      const { store, collection, fill } = setUp();
      await fill({ a: {}, b: {} });
      await store.commit([{ collection: `${collection}-other`, id: "c", data: "c" }]);
      const found = await store.getMany(collection, ["b", "c", "a", "x/y", "b"]);
      expect(found.map((document) => document?.data)).toEqual(["b", undefined, "a", undefined, "b"]);
      expect(await store.getMany(collection, [])).toEqual([]);
    });

    it("commits nothing, or hundreds of writes", async () => {
      const { commit, find } = setUp();
      expect(await commit()).toBe(true);
      const writes = Array.from({ length: 600 }, (_, at) => ({ id: `${at}`, data: at, ifVersion: null }));
      expect(await commit(...writes)).toBe(true);
      expect(await find({ limit: 1000 })).toHaveLength(600);
    });

    it("writes all or nothing", async () => {
      const { commit, get, find } = setUp();
      await commit({ id: "a", data: 1 }, { id: "b", data: 1 });
      const writes = [
        { id: "new", data: 2 },
        { id: "b", data: undefined },
        { id: "a", data: 2, ifVersion: null },
      ];
      expect(await commit(...writes)).toBe(false);
      expect(await find()).toEqual(["a", "b"]);
      expect((await get("a"))?.data).toBe(1);
    });

    it("writes and deletes only at the version given", async () => {
      const { commit, get } = setUp();
      await commit({ id: "a", data: 1 });
      const stale = (await get("a"))!.version;
      expect(await commit({ id: "a", data: 2, ifVersion: stale })).toBe(true);
      expect(await commit({ id: "a", data: 3, ifVersion: stale })).toBe(false);
      expect(await commit({ id: "a", data: undefined, ifVersion: stale })).toBe(false);
      expect(await commit({ id: "a", data: undefined, ifVersion: null })).toBe(false);

      const { version, data } = (await get("a"))!;
      expect(data).toBe(2);
      expect(await commit({ id: "a", data: undefined, ifVersion: version })).toBe(true);
      expect(await commit({ id: "a", data: 4, ifVersion: version })).toBe(false);
      expect(await commit({ id: "a", data: undefined, ifVersion: version })).toBe(false);
      expect(await commit({ id: "a", data: undefined })).toBe(true);
      expect(await get("a")).toBeUndefined();
    });

    it("never repeats a version, even for the same data", async () => {
      const { commit, get } = setUp();
      const versions = new Set();
      for (let round = 0; round < 9; round++) {
        if (round % 3 === 0) await commit({ id: "a", data: undefined });
        await commit({ id: "a", data: "same" });
        versions.add((await get("a"))!.version);
      }
      expect(versions.size).toBe(9);
    });

    it("lets one of many writers win", async () => {
      const { commit, get } = setUp();
      for (let round = 0; round < 2; round++) {
        const ifVersion = (await get("a"))?.version ?? null;
        const writers = Array.from({ length: 8 }, () => commit({ id: "a", data: "same", ifVersion }));
        expect((await Promise.all(writers)).filter(Boolean)).toHaveLength(1);
      }
    });

    it.each([true, false])("replaces fields and expiry too (conditional: %s)", async (isConditional) => {
      const { clock, commit, get, find } = setUp();
      await commit({ id: "a", data: 1, fields: { "is.open": true, n: 1 }, expiresAt: clock.now() + 10 });
      const ifVersion = isConditional ? (await get("a"))!.version : undefined;
      await commit({ id: "a", data: 2, fields: { n: 2 }, ifVersion });
      await clock.advance(20);
      expect(await find({ where: { "is.open": true } })).toEqual([]);
      expect(await find({ where: { n: 2 } })).toEqual(["a"]);
    });

    it("matches every field of a query, by type as well as value", async () => {
      const { fill, find } = setUp();
      const odd = `it's "ö"\n\\`;
      await fill({ a: { x: 1, y: odd }, b: { x: "1", y: odd }, c: { x: true }, d: { x: 1, "o'k.": 0.1 } });
      expect(await find({ where: { x: 1 } })).toEqual(["a", "d"]);
      expect(await find({ where: { x: true } })).toEqual(["c"]);
      expect(await find({ where: { y: odd, x: "1" } })).toEqual(["b"]);
      expect(await find({ where: { "o'k.": 0.1 } })).toEqual(["d"]);
      expect(await find({ where: { x: 1 }, after: { id: "a" } })).toEqual(["d"]);
      expect(await find({ where: { x: 1 }, descending: true })).toEqual(["d", "a"]);
    });

    it("orders by a field and then by id, and pages through ties", async () => {
      const { fill, find } = setUp();
      const k = "k";
      await fill({
        a: { k, n: 10 },
        b: { k, n: 9 },
        c: { k, n: 9 },
        d: { k, n: -0.5 },
        e: { k },
        f: { n: 0 },
      });
      expect(await find({ orderBy: "n" })).toEqual(["d", "f", "b", "c", "a"]);
      const up = { where: { k }, orderBy: "n" };
      expect(await find({ ...up, limit: 2 })).toEqual(["d", "b"]);
      expect(await find({ ...up, after: { id: "b", value: 9 } })).toEqual(["c", "a"]);
      const down = { ...up, descending: true };
      expect(await find({ ...down, limit: 2 })).toEqual(["a", "c"]);
      expect(await find({ ...down, after: { id: "c", value: 9 } })).toEqual(["b", "d"]);
    });

    it("treats expired documents as absent, and keeps pages full", async () => {
      const { clock, store, collection, commit, get, find } = setUp();
      const expiresAt = clock.now() + 1000;
      const ids = Array.from({ length: 30 }, (_, at) => `${10 + at}`);
      const isKept = (at: number) => at % 10 === 9;
      await commit(
        ...ids.map((id, n) => ({ id, data: n, fields: { n }, expiresAt: expiresAt + (isKept(n) ? 1 : 0) })),
      );
      await clock.advance(999);
      expect(await commit({ id: "10", data: "early", ifVersion: null })).toBe(false);
      await clock.advance(1);
      expect(await get("10")).toBeUndefined();
      expect(await store.getMany(collection, ["10"])).toEqual([undefined]);
      expect(await find({ limit: 2 })).toEqual(["19", "29"]);
      expect(await find({ orderBy: "n", descending: true, limit: 5 })).toEqual(["39", "29", "19"]);

      const create = (id: string) => ({ id, data: "again", ifVersion: null });
      expect(await commit(create("10"), create("19"))).toBe(false);
      const rivals = await Promise.all([1, 2, 3].map(() => commit(create("10"), create("new"))));
      expect(rivals.filter(Boolean)).toHaveLength(1);
      expect((await get("10"))?.data).toBe("again");
      expect(await find({ where: { n: 0 } })).toEqual([]);
    });

    it("purges what has expired, and only that", async () => {
      const { clock, store, collection, commit, get, find } = setUp();
      const now = clock.now();
      await commit(
        { id: "gone", data: 1, expiresAt: now + 5 },
        { id: "later", data: 1, expiresAt: now + 50 },
        { id: "never", data: 1 },
      );
      const { version } = (await get("gone"))!;
      await clock.advance(5);
      await store.purge(collection);
      expect(await find()).toEqual(["later", "never"]);
      // An expired document keeps its version for as long as it is stored.
      expect(await commit({ id: "gone", data: 2, ifVersion: version })).toBe(false);
    });
  });
}
