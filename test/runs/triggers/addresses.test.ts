import { describe, expect, onTestFinished, test } from "vitest";
import { openLocalBackend } from "../../../shared/backends/local/index.ts";
import { readableDataset, writableFolder } from "../../../shared/runs/triggers/addresses.ts";
import { createRuntime, localProfile } from "../../../shared/scoring/runtime.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { stages } from "../../support/stages.ts";
import { workspace } from "../../support/workspace.ts";

const codeOf = (attempt: () => unknown) =>
  Promise.try(attempt).then(
    () => "allowed",
    ({ code }) => code,
  );

describe("in the cloud", () => {
  const { runtime } = stages({
    settings: settingsOf({
      EVALWEIR_READABLE_BUCKETS: "lake, gs://archive/,work",
      EVALWEIR_WRITABLE_BUCKETS: "exports,inbox,work",
    }),
  });

  test.each([
    ["inbox", "allowed"],
    ["results", "allowed"],
    ["lake", "allowed"],
    ["archive", "allowed"],
    ["exports", "forbidden"],
    ["lakehouse", "forbidden"],
    ["work", "forbidden"],
  ])("reading from %s is %s", async (bucket, code) => {
    await runtime.bucket(bucket).write("a b#1.jsonl", "{}");
    expect(await codeOf(() => readableDataset(runtime, `gs://${bucket}/a b#1.jsonl`))).toBe(code);
  });

  test.each([
    "gs://inbox/out",
    "gs://work/out",
    "gs://lake/out",
    "gs://results/runs/0123456789abcdef",
    "gs://results/a.jsonl/0123456789abcdef-2/more/",
    "gs://results/a.jsonl/latest.json",
    "gs://results/monitors/chat",
  ])("writing to %s is forbidden", async (uri) => {
    expect(await codeOf(() => writableFolder(runtime, uri))).toBe("forbidden");
  });

  test.each([
    ["gs://results", "results", ""],
    ["gs://results/out", "results", "out/"],
    ["gs://exports/a/b/", "exports", "a/b/"],
  ])("writing to %s is allowed", (uri, bucket, prefix) => {
    expect(writableFolder(runtime, uri)).toEqual({ bucket, prefix });
  });
});

describe("locally", () => {
  function home() {
    const { path, write } = workspace();
    for (const name of ["outside.jsonl", "home/data/a.jsonl", "home/work/a.jsonl"]) write(name, "{}");
    const backend = openLocalBackend(path("home"));
    onTestFinished(() => backend.close());
    return { path, runtime: createRuntime(backend, settingsOf({}), localProfile(backend.home, 1)) };
  }

  test("any plainly named folder of the home is a bucket, by address or by path", async () => {
    const { path, runtime } = home();
    for (const uri of ["gs://data/a.jsonl", path("home/data/a.jsonl")])
      expect(await readableDataset(runtime, uri)).toMatchObject([{ bucket: "data", name: "a.jsonl" }]);
    expect(writableFolder(runtime, "gs://new/out")).toEqual({ bucket: "new", prefix: "out/" });
    for (const uri of ["gs://data", "gs://data/*.jsonl"])
      await expect(readableDataset(runtime, uri)).rejects.toThrow("end its address with /");
    expect(await codeOf(() => writableFolder(runtime, "gs://Inbox/out"))).toBe("forbidden");
  });

  test("nothing names a private folder, or a path outside the home", async () => {
    const { path, runtime } = home();
    const refused = {
      forbidden: ["gs://work/a.jsonl", "gs://WORK/a.jsonl", "gs://models/a", "gs://store.sqlite-wal/a"],
      bad_address: [
        "gs://../outside.jsonl",
        "gs://data/../../outside.jsonl",
        "gs://data/..",
        "gs://data//a.jsonl",

        "gs://data/..\\a",
        "gs://.lock/a",
        "gs://data/a\0",
        `gs://data/${"a".repeat(901)}`,
        "data/a.jsonl",
        path("outside.jsonl"),
        `gs://${path("outside.jsonl")}`,
        `${path("home")}/../outside.jsonl`,
      ],
    };
    for (const [code, uris] of Object.entries(refused))
      for (const uri of uris)
        for (const use of [readableDataset, writableFolder])
          expect(await codeOf(() => use(runtime, uri)), uri).toBe(code);
  });
});
