import { appendFileSync, closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { Arrivals } from "../../../shared/service/inbox/arrivals.ts";
import { temporaryFolder } from "../../backends/local/temporary-home.ts";

function setUp(name = "a.jsonl") {
  const path = join(temporaryFolder(), name);
  const arrivals = new Arrivals();
  arrivals.notice(path);
  return { path, arrivals, isTakenAt: (now: number) => [...arrivals.takeWhole(() => now)].includes(path) };
}

describe.runIf(process.platform === "linux")("where writers can be seen", () => {
  it("takes a small file within a second, once, though a reader has it open", () => {
    const { path, arrivals, isTakenAt } = setUp();
    writeFileSync(path, "{}");
    const reader = openSync(path, "r");
    expect([0, 100, 500].map(isTakenAt)).toEqual([false, false, true]);
    closeSync(reader);
    arrivals.notice(path);
    expect([1000, 60_000].map(isTakenAt)).toEqual([false, false]);
  });

  it("waits as long as a paused writer has the file open", () => {
    const { path, isTakenAt } = setUp();
    const writer = openSync(path, "w");
    writeSync(writer, "{");
    expect([0, 3000, 60_000].map(isTakenAt)).toEqual([false, false, false]);
    writeSync(writer, "}");
    closeSync(writer);
    expect([60_100, 60_600].map(isTakenAt)).toEqual([false, true]);
  });

  it("holds a folder's marker back while a shard is being copied", () => {
    const { path, isTakenAt } = setUp("_SUCCESS");
    writeFileSync(path, "");
    const writer = openSync(join(path, "..", "part-0"), "w");
    expect([0, 500, 60_000].map(isTakenAt)).toEqual([false, false, false]);
    closeSync(writer);
    writeFileSync(join(path, "..", "part-1"), "{}");
    expect([61_000, 61_500].map(isTakenAt)).toEqual([false, true]);
  });

  it("takes an empty marker at once", () => {
    const { path, isTakenAt } = setUp("_SUCCESS");
    writeFileSync(path, "");
    expect([0, 500].map(isTakenAt)).toEqual([false, true]);
  });
});

it("waits longer for a file that grows with no writer in view", () => {
  const { path, isTakenAt } = setUp();
  for (const now of [0, 100, 200]) {
    appendFileSync(path, "{}\n");
    expect(isTakenAt(now)).toBe(false);
  }
  expect([5000, 7000].map(isTakenAt)).toEqual([false, true]);
});

it("waits longer for an empty file, and offers one that was put back again", () => {
  const { path, arrivals, isTakenAt } = setUp();
  writeFileSync(path, "");
  expect([0, 5000, 7000].map(isTakenAt)).toEqual([false, false, true]);
  arrivals.putBack(path, 20_000);
  expect([19_000, 20_000].map(isTakenAt)).toEqual([false, true]);
});
