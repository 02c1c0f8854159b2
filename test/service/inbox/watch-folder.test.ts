import { closeSync, mkdirSync, openSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { watchFolder } from "../../../shared/service/inbox/watch-folder.ts";
import { temporaryFolder } from "../../backends/local/temporary-home.ts";
import { ManualClock } from "../../fakes/memory-backend.ts";

function setUp() {
  const folder = join(temporaryFolder(), ".evalweir", "inbox");
  const clock = new ManualClock();
  const onFile = vi.fn(async (_name: string) => {});
  return {
    folder,
    onFile,
    drop: (name: string, text = "{}") => {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
      utimesSync(join(folder, name), 1000, 1000);
    },
    start: async () => {
      const watcher = await watchFolder(folder, onFile, { clock });
      onTestFinished(() => watcher.close());
    },
    expectReported: (names: string[]) =>
      vi.waitFor(async () => {
        await clock.advance(2000);
        expect(onFile.mock.calls.flat().sort()).toEqual(names);
      }, 10_000),
  };
}

it("reports files that are there, arrive or change, but no hidden or partial ones", async () => {
  const { folder, drop, start, expectReported } = setUp();
  drop("old.jsonl");
  await start();
  await expectReported(["old.jsonl"]);

  const ignored = [".DS_Store", ".git/a.jsonl", "~$a.csv", "a.csv~", "a.csv.crdownload", "a.download/a.csv"];
  for (const name of [...ignored, "runs.tmp/deep/new.csv"]) drop(name);
  await expectReported(["old.jsonl", "runs.tmp/deep/new.csv"]);

  renameSync(join(folder, "a.csv.crdownload"), join(folder, "a.csv"));
  drop("old.jsonl", "[]");
  await expectReported(["a.csv", "old.jsonl", "old.jsonl", "runs.tmp/deep/new.csv"]);
});

it("offers a file again after a failure", async () => {
  const { onFile, drop, start, expectReported } = setUp();
  const warn = vi.spyOn(process, "emitWarning").mockReturnValue();
  onTestFinished(() => warn.mockRestore());
  onFile.mockRejectedValueOnce(new Error("busy"));
  await start();
  drop("a.jsonl");
  await expectReported(["a.jsonl", "a.jsonl"]);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("busy"));
});

it.runIf(process.platform === "linux")(
  "a spec brings back the whole files below it, and no half-copied one",
  async () => {
    const { folder, drop, start, expectReported } = setUp();
    drop("a/whole.jsonl");
    drop("ab/other.jsonl");
    await start();
    await expectReported(["a/whole.jsonl", "ab/other.jsonl"]);
    const writer = openSync(join(folder, "a/half.jsonl"), "w");
    drop("a/evalweir.yaml");
    await expectReported(["a/whole.jsonl", "a/whole.jsonl", "ab/other.jsonl"]);
    closeSync(writer);
    await expectReported(["a/half.jsonl", "a/whole.jsonl", "a/whole.jsonl", "ab/other.jsonl"]);
  },
);
