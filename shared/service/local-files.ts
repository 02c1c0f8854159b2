/** Presents files, folders and streams of this machine as objects in a bucket. */
import { randomUUID } from "node:crypto";
import { glob, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { namesNotInUtf8, NOT_UTF8 } from "../backends/local/files.ts";
import type { Backend } from "../ports/backend.ts";
import type { Content, ObjectInfo } from "../ports/bucket.ts";
import { shardsIn } from "../runs/triggers/shards.ts";
import { Refusal } from "../util/errors.ts";

export async function localFile(backend: Backend, path: string): Promise<ObjectInfo> {
  const absolute = resolve(path);
  const file = await backend.bucket(dirname(absolute)).stat(basename(absolute));
  if (!file) throw new Refusal("not_found", `there is no file ${path}`);
  return file;
}

/** The file at a path, or the shards in a folder. */
export async function localDataset(backend: Backend, path: string): Promise<ObjectInfo[]> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  if (!isFolder) return [await localFile(backend, path)];
  await requireReadableNames(path);
  const shards = await shardsIn(backend.bucket(resolve(path)), "");
  if (shards.length === 0) throw new Refusal("not_found", `the folder ${path} has no dataset files`);
  return shards;
}

/** Refuses a folder of shards if one of them would be missed, because its name is not UTF-8. */
export async function requireReadableNames(path: string): Promise<void> {
  for await (const folder of glob("**/", { cwd: path })) {
    const [name] = namesNotInUtf8(join(path, folder));
    if (name) throw new Refusal("invalid_path", `${join(path, folder, name)} cannot be read: ${NOT_UTF8}`);
  }
}

/** Writes a stream or rows to a temporary object, which exists for as long as `use` lasts. */
export async function withTempFile<T>(
  backend: Backend,
  name: string,
  content: Content,
  use: (file: ObjectInfo) => Promise<T>,
): Promise<T> {
  const work = backend.bucket(backend.buckets.work);
  const spooled = `spool/${randomUUID()}/${name}`;
  await work.write(spooled, content);
  try {
    return await use((await work.stat(spooled))!);
  } finally {
    await work.delete(spooled);
  }
}
