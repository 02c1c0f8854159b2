import { readdirSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { expect, test, vi } from "vitest";
import { copyResult } from "../../../cli/output/out-folder.ts";
import { requireRun } from "../../../shared/runs/store.ts";
import { openLocalBackend } from "../../../shared/backends/local/index.ts";
import { createApp } from "../../../shared/http/app.ts";
import { readEventBatch } from "../../../shared/monitors/batch.ts";
import { createRuntime, localProfile } from "../../../shared/scoring/runtime.ts";
import { EventSpool } from "../../../shared/service/event-spool.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { exportOf, turn } from "../../support/otlp.ts";
import { jsonl, workspace } from "../../support/workspace.ts";
import { temporaryBackend } from "./temporary-home.ts";

const disk = vi.hoisted(() => ({ flushed: [] as string[], copiesLeft: Infinity }));

vi.mock(import("node:fs/promises"), async (original) => {
  const fs = await original();
  return {
    ...fs,
    async open(path, flags) {
      const handle = await fs.open(path, flags);
      const sync = handle.sync.bind(handle);
      return Object.assign(handle, { sync: () => sync().then(() => void disk.flushed.push(String(path))) });
    },
    async copyFile(...args) {
      if (disk.copiesLeft-- <= 0)
        throw Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
      return fs.copyFile(...args);
    },
  };
});

test("a result's file is flushed, and then each folder that gained a name", async () => {
  const backend = temporaryBackend();
  await backend.bucket("work").write("runs/part", "{}");
  await backend.bucket("results").write("runs/a/summary.json", "{}");
  expect(disk.flushed.map((path) => relative(backend.home, path))).toEqual([
    expect.stringMatching(/^results\/runs\/a\/.*\.tmp$/),
    "results/runs/a",
    "results/runs",
    "results",
  ]);
});

const EVENTS = jsonl(Array.from({ length: 50 }, (_, id) => ({ id, response: "a" })));
const PART_AND_LOG = [/^work\/monitors\/.*\.tmp$/, /-wal$/];

test.each([
  ["scored events", "json_valid", "events", EVENTS, PART_AND_LOG],
  ["events that wait", "mine", "events", EVENTS, [/^work\/monitors\/spool\/.*\.tmp$/, /spool$/]],
  ["spans", "json_valid", "v1/traces", JSON.stringify(exportOf(turn("a", "{}", Date.now()))), PART_AND_LOG],
])("%s are flushed once before they are acknowledged", async (_, metric, route, body, expected) => {
  const backend = temporaryBackend();
  const scoring = Promise.withResolvers<number>();
  const settings = settingsOf({}, { metrics: [{ name: "mine", score: () => scoring.promise }] });
  const runtime = createRuntime(backend, settings, localProfile(backend.home, 1));
  const spool = new EventSpool(runtime);
  runtime.spoolEvents = (message) => spool.keep(readEventBatch(message));
  await backend.bucket("inbox").write("monitors/bot/evalweir.yaml", `metrics: [${metric}]`);

  disk.flushed = [];
  const { ok } = await createApp(runtime).request(`/v1/monitors/bot/${route}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  const flushed = disk.flushed.map((path) => relative(backend.home, path));
  scoring.resolve(1);
  await spool.close();
  expect(ok).toBe(true);
  for (const pattern of expected) expect(flushed.filter((path) => pattern.test(path))).toHaveLength(1);
});

test("a full disk leaves the earlier result in --out whole, and is named", async () => {
  const { write, evaluate, path } = workspace();
  write("a.jsonl", jsonl([{ response: "a", reference: "a" }]));
  await evaluate(["a.jsonl", "--out", "out", "--set", "outputs=csv"]);
  const { summary } = await evaluate(["a.jsonl"]);
  const files = () =>
    readdirSync(path("out")).map((name) => [name, readFileSync(path(`out/${name}`), "utf8")]);
  const before = files();

  const runtime = openLocalBackend(path(".evalweir"));
  disk.copiesLeft = 2;
  const copying = copyResult(
    { runtime } as any,
    await requireRun(runtime.store, summary.run.id),
    path("out"),
  );
  await expect(copying).rejects.toThrow(`The disk that holds ${path("out")} is full`);
  await runtime.close();
  expect(files()).toEqual(before);
});
