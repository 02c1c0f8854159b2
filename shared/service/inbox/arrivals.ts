/** Decides when a file in the inbox is complete: it has stopped changing, and nothing has it open for writing. */
import { globSync } from "node:fs";
import { basename, dirname, extname, join, sep } from "node:path";
import { describeFile, type FileInfo } from "../../backends/local/files.ts";
import { TRIGGER } from "../../runs/triggers/shards.ts";
import { SECOND } from "../../util/clock.ts";
import { inspectWriters, type WriterState } from "./open-writers.ts";

const QUIET_MS = 400;
/** The wait for a file whose writer cannot be seen, and so may only be pausing. */
const LONG_QUIET_MS = 6 * SECOND;

interface Arrival {
  generation?: string;
  shardGenerations?: string;
  sightings: number;
  wasWriterSeen: boolean;
  dueAt: number;
}

export class Arrivals {
  readonly #waiting = new Map<string, Arrival>();
  readonly #taken = new Map<string, string>();

  notice(path: string): void {
    if (!this.#waiting.has(path)) this.#waiting.set(path, { sightings: 0, wasWriterSeen: false, dueAt: 0 });
  }

  /** Makes a file that was already taken pending again, no sooner than `dueAt`. */
  putBack(path: string, dueAt: number): void {
    this.#waiting.set(path, { generation: this.#taken.get(path), sightings: 0, wasWriterSeen: false, dueAt });
    this.#taken.delete(path);
  }

  /** Makes every file that was taken from a folder pending again. */
  putBackAll(folder: string, except: (path: string) => boolean): void {
    for (const path of this.#taken.keys())
      if (path.startsWith(folder + sep) && !except(path)) this.putBack(path, 0);
  }

  /** Yields the files that are now complete, each generation once. */
  *takeWhole(now: () => number): Iterable<string> {
    let writerOf: ((path: string) => WriterState) | undefined;
    for (const [path, arrival] of this.#waiting) {
      const file = describeIfAllowed(path);
      if (!file) this.#taken.delete(path);
      if (!file || file.generation === this.#taken.get(path)) {
        this.#waiting.delete(path);
        continue;
      }
      const hasChanged = file.generation !== arrival.generation;
      if (!hasChanged && now() < arrival.dueAt) continue;

      writerOf ??= inspectWriters();
      const shards = shardsOf(path);
      const writer = shards.some((shard) => writerOf!(shard) === "writing") ? "writing" : writerOf(path);
      const shardGenerations = shards.map((shard) => describeIfAllowed(shard)?.generation).join();
      if (hasChanged || writer === "writing" || shardGenerations !== (arrival.shardGenerations ?? "")) {
        arrival.shardGenerations = shardGenerations;
        arrival.generation = file.generation;
        arrival.sightings++;
        arrival.wasWriterSeen ||= writer === "writing";
        // It keeps growing with no writer in view: a network share, or one that reopens it for each piece.
        const growsUnseen = arrival.sightings > 2 && !arrival.wasWriterSeen;
        // Browsers reserve a download's name with an empty file. A marker like _SUCCESS has no extension.
        const isPlaceholder = file.size === 0 && extname(path) !== "";
        const isInDoubt = writer === "unknown" || growsUnseen || isPlaceholder;
        arrival.dueAt = now() + (isInDoubt ? LONG_QUIET_MS : QUIET_MS);
      } else {
        this.#waiting.delete(path);
        this.#taken.set(path, file.generation);
        yield path;
      }
    }
  }
}

/**
 * The files that a `_SUCCESS` marker must wait for. A folder is copied in any order, so the marker may land long
 * before the last shard, and the watcher may be behind.
 */
function shardsOf(path: string): string[] {
  if (basename(path) !== TRIGGER) return [];
  const folder = dirname(path);
  // Hidden files too, since rsync writes under such a name.
  return globSync(["**/*", "**/.*"], { cwd: folder }).map((name) => join(folder, name));
}

function describeIfAllowed(path: string): FileInfo | undefined {
  try {
    return describeFile(path);
  } catch (error) {
    process.emitWarning(error as Error);
    return undefined;
  }
}
