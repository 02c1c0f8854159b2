import { chmodSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { ObjectNotFound, readBytes } from "../../../shared/ports/bucket.ts";
import { listNames, patternedBytes, readText, streamOf } from "../../ports/bucket-contract.ts";
import { temporaryBackend, temporaryFolder } from "./temporary-home.ts";

const invalidPath = expect.objectContaining({ code: "invalid_path" });

it.each(["../store.sqlite", "a/../../b", "/a", "a//b", ".", "", "a\0b"])(
  "refuses the name %j",
  async (name) => {
    const work = temporaryBackend().bucket("work");
    await work.write("part", "");
    const part = (await work.stat("part"))!;
    const attempts = [
      () => work.stat(name),
      () => readText(work, name),
      () => work.write(name, ""),
      () => work.delete(name),
      () => work.copy(part, name),
      () => work.copy({ ...part, name }, "copy"),
      () => work.compose({ bucket: "work", names: [name] }, "joined"),
      () => listNames(work, `${name}/`),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toEqual(invalidPath);
  },
);

it.each(["..", ".", "", "a/../.."])("refuses the bucket %j", (name) => {
  expect(() => temporaryBackend().bucket(name)).toThrow(invalidPath);
});

it("prunes empty folders after a delete or a failed write, but not the bucket's own", async () => {
  const work = temporaryBackend().bucket("work");
  await work.write("a/b/c", "");
  await work.write("a/d", "");
  await work.delete("a/b/c");
  expect(readdirSync(work.uri("a"))).toEqual(["d"]);
  await work.delete("a/d");
  await expect(work.write("e/f", streamOf("half", new Error("broke")))).rejects.toThrow("broke");
  await work.write("g/h", "", { ifGeneration: "other" });
  expect(readdirSync(work.uri(""))).toEqual([]);
});

it("follows links, and only reads the folder that it copies from", async () => {
  const backend = temporaryBackend();
  const [folder, elsewhere] = [temporaryFolder(), temporaryFolder()];
  writeFileSync(join(elsewhere, "real"), "tide", { mode: 0o444 });
  symlinkSync(join(elsewhere, "real"), join(folder, "file"));
  symlinkSync(elsewhere, join(folder, "folder"));
  symlinkSync(folder, join(folder, "loop"));
  symlinkSync(join(folder, "nothing"), join(folder, "broken"));
  chmodSync(folder, 0o555);
  const source = backend.bucket(folder);
  expect(await listNames(source)).toEqual(["file", "folder/real"]);
  await backend.bucket("work").copy((await source.stat("file"))!, "copy");
  chmodSync(folder, 0o755);
  expect(await readText(backend.bucket("work"), "copy")).toBe("tide");
  expect(readdirSync(folder)).toHaveLength(4);
});

it("notices an edit that keeps the size and the modification time, even during a read", async () => {
  const inbox = temporaryBackend().bucket("inbox");
  const edit = (letter: string) => {
    writeFileSync(inbox.uri("a"), letter.repeat(3_000_000));
    utimesSync(inbox.uri("a"), 1000, 1000);
  };
  edit("a");
  const { generation, created } = (await inbox.stat("a"))!;
  const chunks = inbox.read("a", { generation })[Symbol.asyncIterator]();
  await chunks.next();
  // File times advance only with the kernel's tick.
  await vi.waitUntil(() => Date.now() > created + 20, { interval: 5 });
  edit("b");
  expect((await inbox.stat("a"))?.generation).not.toBe(generation);
  await expect(chunks.next()).rejects.toThrow(ObjectNotFound);
});

it("copies nothing if the source changes meanwhile", async () => {
  const work = temporaryBackend().bucket("work");
  await work.write("a", "ebb");
  const copying = work.copy((await work.stat("a"))!, "run/copy");
  writeFileSync(work.uri("a"), "flow");
  await expect(copying).rejects.toThrow(ObjectNotFound);
  expect(readdirSync(work.uri(""))).toEqual(["a"]);
});

it("composes parts that straddle its buffer", async () => {
  const work = temporaryBackend().bucket("work");
  const bytes = patternedBytes(14_000_000);
  const starts = [0, 3, 4 * 1024 * 1024, 13_000_000];
  for (const [at, start] of starts.entries())
    await work.write(`${start}`, bytes.subarray(start, starts[at + 1]));
  await work.compose({ bucket: "work", names: starts.map(String) }, "all");
  expect((await readBytes(work, "all")).equals(bytes)).toBe(true);
});

it("removes a draft with this process's id only if it is older than the process", async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, `.evalweir-${process.pid}-0123456789abcdef.tmp`), "text");
  async function draftsLeftAfter(uptime: number) {
    vi.spyOn(process, "uptime").mockReturnValueOnce(uptime);
    vi.resetModules();
    await (await import("../../../shared/backends/local/files.ts")).removeStaleDrafts(folder);
    return readdirSync(folder).length;
  }
  expect([await draftsLeftAfter(60), await draftsLeftAfter(-60)]).toEqual([1, 0]);
});
