import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openLocalBackend } from "../../../shared/backends/local/index.ts";
import type { Clock } from "../../../shared/util/clock.ts";

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "evalweir-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function temporaryBackend(clock?: Clock) {
  const backend = openLocalBackend(temporaryFolder(), { clock });
  onTestFinished(() => backend.close());
  return backend;
}
