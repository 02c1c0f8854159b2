import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { expect, it, onTestFinished } from "vitest";
import { openLocalBackend } from "../../../shared/backends/local/index.ts";
import { listNames, readText } from "../../ports/bucket-contract.ts";
import { temporaryBackend, temporaryFolder } from "./temporary-home.ts";

const CONTENDER = join(import.meta.dirname, "contender.ts");

it("loses no update when processes and threads share a new home", async () => {
  const argv = [join(temporaryFolder(), "home"), "count"];
  await Promise.all([
    ...[1, 2, 3].map(() => promisify(execFile)(process.execPath, [CONTENDER, ...argv])),
    ...[1, 2].map(() => once(new Worker(CONTENDER, { argv }), "exit")),
  ]);
  const backend = openLocalBackend(argv[0]!);
  onTestFinished(() => backend.close());
  expect(await readText(backend.bucket("work"), "counter")).toBe("250");
  expect((await backend.store.get("counters", "a"))?.data).toBe(250);
  expect(readdirSync(join(backend.home, "work"))).toEqual(["counter"]);
});

it("hides a live writer's draft, and clears up after a killed one", async () => {
  const backend = temporaryBackend();
  const work = backend.bucket("work");
  const writer = spawn(process.execPath, [CONTENDER, backend.home, "hang"]);
  onTestFinished(() => void writer.kill("SIGKILL"));
  const queueId = String(await once(writer.stdout, "data")).trim();
  expect(await listNames(work)).toEqual([]);
  expect(readdirSync(work.uri("run"))).toHaveLength(1);
  expect(backend.queue.hasDied(queueId)).toBe(false);

  writer.kill("SIGKILL");
  await once(writer, "exit");
  expect(backend.queue.hasDied(queueId)).toBe(true);
  expect(await listNames(work)).toEqual([]);
  expect(readdirSync(work.uri("run"))).toEqual([]);
  expect(await work.write("run/object", "whole", { ifGeneration: null })).toBe(true);
});

it("refuses a home that cannot be made", () => {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, "");
  expect(() => openLocalBackend(file)).toThrow(expect.objectContaining({ code: "unusable_home" }));
});
