/** File-system helpers for `FolderBucket`: generations, and the temporary files of unfinished writes. */
import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import { type BigIntStats, type Dirent, lstatSync, readdirSync, statSync } from "node:fs";
import { open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { ObjectInfo } from "../../ports/bucket.ts";
import { hasExited } from "./processes.ts";

const DRAFT = /^\.evalweir-(\d+)-[\da-f]{16}\.tmp$/;
const STARTED_AT = Date.now() - 1000 * process.uptime();
const MISSING = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"]);

export type FileInfo = Pick<ObjectInfo, "generation" | "size" | "created">;

export function isMissing(error: unknown): boolean {
  return MISSING.has((error as NodeJS.ErrnoException).code ?? "");
}

/** Follows links. The generation includes the change time, which `cp -p` and `rsync` cannot preserve. */
export function describeFile(path: string): FileInfo | undefined {
  const entry = statIfPresent(lstatSync, path);
  const file = entry?.isSymbolicLink() ? statIfPresent(statSync, path) : entry;
  if (!entry || !file?.isFile()) return undefined;
  const changed = entry.ctimeNs > file.ctimeNs ? entry.ctimeNs : file.ctimeNs;
  return {
    generation: [changed, file.mtimeNs, file.ino, file.size].map((part) => part.toString(36)).join("-"),
    size: Number(file.size),
    created: Number(changed / 1_000_000n),
  };
}

/** An id that is equal for all paths to one folder, or undefined if the path is not a folder. */
export function identifyFolder(path: string): string | undefined {
  const stats = statIfPresent(statSync, path);
  return stats?.isDirectory() ? `${stats.dev}:${stats.ino}` : undefined;
}

function statIfPresent(stat: typeof statSync, path: string): BigIntStats | undefined {
  try {
    return stat(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export const NOT_UTF8 = "its name is not UTF-8; rename it";

/** The names in a folder that no string can address, with U+FFFD for their stray bytes. Hidden ones are left out. */
export function namesNotInUtf8(folder: string): string[] {
  if (identifyFolder(folder) === undefined) return [];
  const names = readdirSync(folder, { encoding: "buffer" }).filter((name) => !isUtf8(name));
  return names.map(String).filter((name) => !name.startsWith("."));
}

/** Waits until a file's content, or a folder's list of names, is on the disk. */
export async function flush(path: string, kind: "file" | "folder"): Promise<void> {
  // Windows flushes only what is open for writing, which a folder cannot be.
  const isWindows = process.platform === "win32";
  if (isWindows && kind === "folder") return;
  await using handle = await open(path, isWindows ? "r+" : "r");
  await handle.sync();
}

/** Makes the error of a full disk say which disk that is. */
export function nameFullDisk(error: unknown, folder: string): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (code !== "ENOSPC" && code !== "EDQUOT") return error;
  return Object.assign(new Error(`The disk that holds ${folder} is full (${code}).`, { cause: error }), {
    code,
  });
}

/** A path for a draft, which is an object still being written. The name includes the writer's process id. */
export function draftPath(folder: string): string {
  return join(folder, `.evalweir-${process.pid}-${randomBytes(8).toString("hex")}.tmp`);
}

/** A new container gives out the same process ids again, so a draft with this process's id may be an earlier one's. */
function isAbandoned(draft: string, pid: number): boolean {
  if (pid !== process.pid) return hasExited(pid);
  const changed = statIfPresent(lstatSync, draft)?.ctimeMs;
  return changed !== undefined && Number(changed) < STARTED_AT;
}

/** Removes the drafts that killed processes left in a folder, and returns what is not a draft. */
export async function removeStaleDrafts(folder: string): Promise<Dirent[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (isMissing(error)) return [];
    throw error;
  });
  for (const { name } of entries) {
    const pid = DRAFT.exec(name)?.[1];
    // The folder may be read-only, which must not stop a listing.
    if (pid && isAbandoned(join(folder, name), Number(pid))) await rm(join(folder, name)).catch(() => {});
  }
  return entries.filter(({ name }) => !DRAFT.test(name));
}
