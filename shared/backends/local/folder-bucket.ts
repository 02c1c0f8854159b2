/** The `Bucket` port on a local folder. */
import { constants, mkdirSync, renameSync, rmdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { copyFile, type FileHandle, open, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import {
  type Bucket,
  type Content,
  type ObjectInfo,
  ObjectNotFound,
  type ObjectRef,
  type ReadOptions,
  type WriteOptions,
} from "../../ports/bucket.ts";
import { Refusal } from "../../util/errors.ts";
import {
  describeFile,
  draftPath,
  flush,
  identifyFolder,
  isMissing,
  nameFullDisk,
  removeStaleDrafts,
} from "./files.ts";
import type { HomeLock } from "./home-lock.ts";

const CHUNK_BYTES = 1024 * 1024;

/** Writes are atomic: an object is written as a draft in its folder, then renamed under the home's lock. */
export class FolderBucket implements Bucket {
  readonly #name: string;
  readonly #root: string;
  readonly #home: string;
  readonly #lock: HomeLock;
  readonly #flushes: boolean;

  /** With `flushes`, a write that has ended survives a power cut. */
  constructor(name: string, home: string, lock: HomeLock, { flushes = false } = {}) {
    this.#flushes = flushes;
    this.#name = name;
    this.#root = isAbsolute(name) ? resolve(name) : pathWithin(home, name);
    this.#home = home;
    this.#lock = lock;
  }

  uri(name: string): string {
    return join(this.#root, name);
  }

  async stat(name: string): Promise<ObjectInfo | undefined> {
    const file = describeFile(pathWithin(this.#root, name));
    return file && { bucket: this.#name, name, ...file };
  }

  async *read(name: string, options: ReadOptions = {}): AsyncIterable<Uint8Array> {
    const { start = 0, generation } = options;
    const path = pathWithin(this.#root, name);
    await using file = await openObject(path, generation);
    const end = Math.min(options.end ?? Infinity, (await file.stat()).size);
    for (let position = start; position < end;) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
      const { bytesRead } = await file.read(chunk, 0, chunk.length, position);
      if (generation !== undefined) requireObject(path, generation);
      if (bytesRead === 0) throw new ObjectNotFound(`${path} was cut short while it was being read.`);
      position += bytesRead;
      yield chunk.subarray(0, bytesRead);
    }
  }

  async write(name: string, content: Content, options?: WriteOptions): Promise<boolean> {
    return this.#put(name, (draft) => writeFile(draft, content), options);
  }

  async copy(source: ObjectRef, name: string): Promise<void> {
    const path = this.#pathIn(source.bucket, source.name);
    requireObject(path, source.generation);
    await removeStaleDrafts(dirname(pathWithin(this.#root, name)));
    await this.#put(name, async (draft) => {
      try {
        await copyFile(path, draft, constants.COPYFILE_FICLONE);
      } finally {
        requireObject(path, source.generation);
      }
    });
  }

  async compose(source: { bucket: string; names: string[] }, name: string): Promise<void> {
    if (await this.stat(name)) return;
    const parts = source.names.map((part) => this.#pathIn(source.bucket, part));
    await removeStaleDrafts(dirname(pathWithin(this.#root, name)));
    try {
      await this.#put(name, (draft) => concatenate(parts, draft), { ifGeneration: null });
    } catch (error) {
      // A concurrent compose that finished first may have deleted the parts.
      if (!(await this.stat(name))) throw error;
    }
  }

  async *list(prefix: string): AsyncIterable<ObjectInfo> {
    yield* this.#walk(prefix.slice(0, prefix.lastIndexOf("/") + 1), prefix, []);
  }

  async delete(name: string): Promise<void> {
    const path = pathWithin(this.#root, name);
    if (describeFile(path)) await this.#remove(path);
  }

  /** `folder` is empty or ends in "/". A link that leads back to one of `ancestors` is not followed. */
  async *#walk(folder: string, prefix: string, ancestors: string[]): AsyncIterable<ObjectInfo> {
    const path = folder === "" ? this.#root : pathWithin(this.#root, folder.slice(0, -1));
    const identity = identifyFolder(path);
    if (identity === undefined || ancestors.includes(identity)) return;

    const names = (await removeStaleDrafts(path))
      .filter((entry) => (folder + entry.name).startsWith(prefix))
      .map((entry) => {
        const isFolder = !entry.isFile() && identifyFolder(join(path, entry.name)) !== undefined;
        return Buffer.from(folder + entry.name + (isFolder ? "/" : ""));
      })
      .sort((a, b) => a.compare(b))
      .map(String);
    for (const name of names) {
      if (name.endsWith("/")) {
        yield* this.#walk(name, prefix, [...ancestors, identity]);
      } else {
        const info = await this.stat(name);
        if (info) yield info;
      }
    }
  }

  async #put(
    name: string,
    fill: (draft: string) => Promise<void>,
    { ifGeneration, durable = this.#flushes }: WriteOptions = {},
  ): Promise<boolean> {
    const path = pathWithin(this.#root, name);
    const draft = draftPath(dirname(path));
    let isPlaced = false;
    try {
      // Both under the lock, or a concurrent delete could remove the folder while it is still empty.
      const firstNewFolder = await this.#lock.hold(() => {
        const created = mkdirSync(dirname(path), { recursive: true });
        writeFileSync(draft, "");
        return created;
      });
      await fill(draft);
      // File times are coarse and inodes are reused, so set a precise time to give each quick rewrite its own
      // generation.
      const seconds = (performance.timeOrigin + performance.now()) / 1000;
      utimesSync(draft, seconds, seconds);
      if (durable) await flush(draft, "file");
      isPlaced = await this.#lock.hold(() => {
        const current = describeFile(path)?.generation ?? null;
        if (ifGeneration !== undefined && ifGeneration !== current) return false;
        renameSync(draft, path);
        return true;
      });
      if (isPlaced && durable) await flushNames(path, firstNewFolder ?? path);
      return isPlaced;
    } catch (error) {
      throw nameFullDisk(error, this.#root);
    } finally {
      if (!isPlaced && describeFile(draft)) await this.#remove(draft);
    }
  }

  /** Removes the file, and any parent folders that this leaves empty, except the bucket's root. */
  #remove(path: string): Promise<void> {
    return this.#lock.hold(() => {
      rmSync(path, { force: true });
      try {
        for (let folder = dirname(path); folder !== this.#root; folder = dirname(folder)) rmdirSync(folder);
      } catch {
        // The first folder that holds something else ends the pruning.
      }
    });
  }

  #pathIn(bucket: string, name: string): string {
    return pathWithin(new FolderBucket(bucket, this.#home, this.#lock).#root, name);
  }
}

/** Flushes the folders that hold a new file and its new parents, up to the parent `top`. */
async function flushNames(path: string, top: string): Promise<void> {
  // A concurrent delete may have pruned the folder.
  await flush(dirname(path), "folder").catch((error: unknown) => {
    if (!isMissing(error)) throw error;
  });
  if (path.length > top.length) await flushNames(dirname(path), top);
}

function pathWithin(folder: string, name: string): string {
  const steps = name.replaceAll(sep, "/").split("/");
  if (name.includes("\0") || steps.some((step) => step === "" || step === "." || step === "..")) {
    throw new Refusal(
      "invalid_path",
      `${JSON.stringify(name)} is not a name inside ${folder}. Leave out ".", ".." and extra slashes.`,
    );
  }
  return join(folder, name);
}

function requireObject(path: string, generation?: string): void {
  const file = describeFile(path);
  if (!file) throw new ObjectNotFound(`${path} does not exist.`);
  if (generation !== undefined && generation !== file.generation) {
    throw new ObjectNotFound(`${path} has changed.`);
  }
}

async function openObject(path: string, generation?: string): Promise<FileHandle> {
  requireObject(path, generation);
  return open(path).catch((error: unknown) => {
    throw isMissing(error) ? new ObjectNotFound(`${path} does not exist.`) : error;
  });
}

/** Joins files through one reused buffer, because allocating memory would cost more than the copying does. */
async function concatenate(parts: string[], target: string): Promise<void> {
  const buffer = Buffer.allocUnsafe(4 * CHUNK_BYTES);
  let filled = 0;
  await using output = await open(target, "a");
  for (const part of parts) {
    await using input = await openObject(part);
    for (;;) {
      const { bytesRead } = await input.read(buffer, filled, buffer.length - filled);
      if (bytesRead === 0) break;
      filled = (filled + bytesRead) % buffer.length;
      if (filled === 0) await output.appendFile(buffer);
    }
  }
  await output.appendFile(buffer.subarray(0, filled));
}
