import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import type { Backend } from "../../shared/ports/backend.ts";
import { type Bucket, ObjectNotFound, readBytes, type ReadOptions } from "../../shared/ports/bucket.ts";

export async function readText(bucket: Bucket, name: string, options?: ReadOptions) {
  return (await readBytes(bucket, name, options)).toString();
}

export function listNames(bucket: Bucket, prefix = "") {
  return Array.fromAsync(bucket.list(prefix), ({ name }) => name);
}

export async function* streamOf(...chunks: (string | Uint8Array | Error)[]) {
  for (const chunk of chunks) {
    if (chunk instanceof Error) throw chunk;
    yield chunk;
  }
}

/** No stretch of it repeats at a power of two, so a misplaced chunk shows. */
export function patternedBytes(length: number) {
  return Buffer.alloc(length, Buffer.from(Array.from({ length: 251 }, (_, at) => at)));
}

export function bucketContract(open: () => Backend) {
  function setUp() {
    const backend = open();
    const folder = `${randomUUID()}/`;
    return {
      backend,
      work: backend.bucket(backend.buckets.work),
      results: backend.bucket(backend.buckets.results),
      folder,
      name: `${folder}object`,
    };
  }

  describe("Bucket", () => {
    it("stores text, bytes, streams and nothing at all", async () => {
      const { work, name } = setUp();
      const cases = [
        ["河水\r\n", "河水\r\n"],
        [new TextEncoder().encode("a view of bytes").subarray(2, 6), "view"],
        [streamOf("é", Buffer.from("bb"), ""), "ébb"],
        ["", ""],
        [streamOf(), ""],
      ] as const;
      for (const [content, text] of cases) {
        expect(await work.write(name, content)).toBe(true);
        expect(await readText(work, name)).toBe(text);
        expect((await work.stat(name))?.size).toBe(Buffer.byteLength(text));
      }
    });

    it("stores a large stream, on a condition too", async () => {
      const { work, name } = setUp();
      const bytes = patternedBytes(20_000_003);
      const chunks = () => streamOf(bytes.subarray(0, 7), bytes.subarray(7, 9e6), bytes.subarray(9e6));
      expect(await work.write(name, chunks(), { ifGeneration: null })).toBe(true);
      expect(await work.write(name, chunks(), { ifGeneration: null })).toBe(false);
      expect((await readBytes(work, name)).equals(bytes)).toBe(true);
      expect((await readBytes(work, name, { start: 5, end: 3e6 })).equals(bytes.subarray(5, 3e6))).toBe(true);
    });

    it("describes an object", async () => {
      const { backend, work, name } = setUp();
      await work.write(name, "tide");
      const info = await work.stat(name);
      expect(info).toMatchObject({ bucket: backend.buckets.work, name, size: 4 });
      expect(Math.abs(info!.created - backend.clock.now())).toBeLessThan(60_000);
      expect(await Array.fromAsync(work.list(name))).toEqual([info]);
      expect(work.uri(name).endsWith(`${backend.buckets.work}/${name}`)).toBe(true);
    });

    it("keeps odd names", async () => {
      const { work, results, folder } = setUp();
      for (const name of ["a b+c.jsonl", "100%25 #1?.csv", "río/河.json"].map((odd) => folder + odd)) {
        await work.write(name, name);
        await results.copy((await work.stat(name))!, name);
        expect(await readText(results, name)).toBe(name);
        expect(await listNames(work, name)).toEqual([name]);
        await work.delete(name);
      }
      expect(await listNames(work, folder)).toEqual([]);
    });

    it("finds nothing where there is no object", async () => {
      const { work, folder, name } = setUp();
      await work.write(name, "tide");
      for (const missing of [`${folder}other`, `${name}/below`, folder.slice(0, -1)]) {
        expect(await work.stat(missing)).toBeUndefined();
        await expect(readText(work, missing)).rejects.toThrow(ObjectNotFound);
        await work.delete(missing);
      }
      expect(await listNames(work, folder)).toEqual([name]);
    });

    it.each([
      [{ start: 2, end: 5 }, "234"],
      [{ start: 7 }, "789"],
      [{ end: 1 }, "0"],
      [{ start: 8, end: 99 }, "89"],
      [{ start: 4, end: 4 }, ""],
      [{ end: 0 }, ""],
      [{ start: 10 }, ""],
      [{ start: 50, end: 60 }, ""],
    ])("reads the range %o", async (range, text) => {
      const { work, name } = setUp();
      await work.write(name, "0123456789");
      expect(await readText(work, name, range)).toBe(text);
    });

    it("never repeats a generation", async () => {
      const { work, name } = setUp();
      const generations = new Set();
      for (let round = 0; round < 20; round++) {
        if (round % 3 === 0) await work.delete(name);
        await work.write(name, "same");
        generations.add((await work.stat(name))!.generation);
      }
      expect(generations.size).toBe(20);
    });

    it("reads and copies only the generation that was asked for", async () => {
      const { work, results, name } = setUp();
      await work.write(name, "ebb");
      const first = (await work.stat(name))!;
      expect(await readText(work, name, { generation: first.generation })).toBe("ebb");
      await results.write(name, "to be replaced");
      await results.copy(first, name);

      await work.write(name, "flow");
      await expect(readText(work, name, { generation: first.generation })).rejects.toThrow(ObjectNotFound);
      await expect(results.copy(first, name)).rejects.toThrow(ObjectNotFound);
      expect(await readText(results, name)).toBe("ebb");
    });

    it("writes only at the generation given", async () => {
      const { work, name } = setUp();
      expect(await work.write(name, "1", { ifGeneration: null })).toBe(true);
      expect(await work.write(name, "x", { ifGeneration: null })).toBe(false);
      const { generation } = (await work.stat(name))!;
      expect(await work.write(name, "2", { ifGeneration: generation })).toBe(true);
      expect(await work.write(name, "x", { ifGeneration: generation })).toBe(false);
      expect(await readText(work, name)).toBe("2");

      const last = (await work.stat(name))!;
      await work.delete(name);
      expect(await work.write(name, "x", { ifGeneration: last.generation })).toBe(false);
      expect(await work.stat(name)).toBeUndefined();
    });

    it("lets one of many creators win", async () => {
      const { work, name } = setUp();
      const writes = Array.from({ length: 10 }, (_, at) => work.write(name, `${at}`, { ifGeneration: null }));
      const outcomes = await Promise.all(writes);
      expect(outcomes.filter(Boolean)).toHaveLength(1);
      expect(await readText(work, name)).toBe(`${outcomes.indexOf(true)}`);
    });

    it.each([10, 20_000_000])("keeps the old object when a stream fails after %i bytes", async (length) => {
      const { work, folder, name } = setUp();
      await work.write(name, "whole");
      const fault = new Error("the source broke");
      await expect(work.write(name, streamOf(Buffer.alloc(length), fault))).rejects.toBe(fault);
      expect(await readText(work, name)).toBe("whole");
      expect(await listNames(work, folder)).toEqual([name]);
    });

    it.each([0, 1, 32, 33, 70])("composes %i parts in the order given", async (count) => {
      const { backend, work, results, folder, name } = setUp();
      const names = Array.from({ length: count }, (_, at) => `${folder}part-${count - at}`);
      const texts = names.map((_, at) => (at === 5 ? "" : `<${at}>`));
      await Promise.all(names.map((part, at) => work.write(part, texts[at]!)));
      await results.compose({ bucket: backend.buckets.work, names }, name);
      expect(await readText(results, name)).toBe(texts.join(""));
      expect(await listNames(work, folder)).toEqual(names.toSorted());
      expect(await listNames(results, folder)).toEqual([name]);
    });

    it("composes nothing if a part is missing, and leaves an existing object alone", async () => {
      const { backend, work, results, folder, name } = setUp();
      const source = { bucket: backend.buckets.work, names: [`${folder}a`, `${folder}b`] };
      await work.write(`${folder}a`, "a");
      await expect(results.compose(source, name)).rejects.toThrow(ObjectNotFound);
      expect(await listNames(results, folder)).toEqual([]);

      await results.write(name, "first");
      await results.compose(source, name);
      await work.write(`${folder}b`, "b");
      await results.compose(source, name);
      expect(await readText(results, name)).toBe("first");
    });

    it("lists by prefix, in the byte order of whole names", async () => {
      const { work, folder } = setUp();
      const names = [".hidden", "B", "a-b", "a.b", "a/b/c", "a/c", "a0", "b", "ｚ", "🌊"].map(
        (n) => folder + n,
      );
      await Promise.all(names.toReversed().map((name) => work.write(name, "")));
      expect(await listNames(work, folder)).toEqual(names);
      expect(await listNames(work, `${folder}a`)).toEqual(names.slice(2, 7));
      expect(await listNames(work, `${folder}a/`)).toEqual(names.slice(4, 6));
      expect(await listNames(work, `${folder}none/`)).toEqual([]);
    });
  });
}
