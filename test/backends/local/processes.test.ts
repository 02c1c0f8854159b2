import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { hasExited } from "../../../shared/backends/local/processes.ts";

test.runIf(process.platform === "linux")("a process whose number a thread now has is gone", () => {
  const thread = readdirSync("/proc/self/task")
    .map(Number)
    .find((id) => id !== process.pid)!;
  expect([process.pid, thread].map(hasExited)).toEqual([false, true]);
});
