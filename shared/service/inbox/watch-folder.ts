/** Watches the inbox folder, and reports each file once it is completely written. */
import { realpathSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import { namesNotInUtf8, NOT_UTF8 } from "../../backends/local/files.ts";
import { isSpecName } from "../../spec/spec-file.ts";
import { type Clock, SECOND, systemClock } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { Arrivals } from "./arrivals.ts";

const POLL_MS = 100;
const RETRY_MS = 10 * SECOND;

const HIDDEN = /(^|\/)(\.|~\$)/;
const PARTIAL = /(~|\.(tmp|temp|part|partial|filepart|crdownload|download|opdownload|gstmp|swp))$/i;

interface WatchOptions {
  /** Folders that evalweir writes. A link to one, or to a folder that holds one, would turn results into datasets. */
  ownFolders?: string[];
  /** Told once of each file or link that is left out although the user meant it to be read. */
  onIgnored?: (name: string, reason: string) => void;
  clock?: Clock;
}

/**
 * Calls `onFile` for each file that exists, arrives or changes: one call at a time, and again later if it fails. When
 * a spec arrives, the files below it are reported again in its place, since a handler that listed them itself would
 * also find half-copied ones.
 */
export async function watchFolder(
  folder: string,
  onFile: (name: string) => Promise<void>,
  { ownFolders = [], onIgnored, clock = systemClock }: WatchOptions = {},
): Promise<{ close(): Promise<void> }> {
  const root = resolve(folder);
  const nameOf = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const isSpec = (path: string): boolean => isSpecName(nameOf(path));
  const arrivals = new Arrivals();
  const closing = new AbortController();

  await mkdir(root, { recursive: true });
  const ignored = new Set<string>();
  function ignore(path: string, reason: string): true {
    if (!ignored.has(path)) onIgnored?.(nameOf(path), reason);
    ignored.add(path);
    return true;
  }
  const [realRoot, ...own] = [root, ...ownFolders].map(realPathOf);
  function leadsBack(path: string): boolean {
    const real = realPathOf(path);
    if (real === join(realRoot!, nameOf(path))) return false;
    const loops =
      isWithin(realRoot!, real) || own.some((each) => isWithin(each, real) || isWithin(real, each));
    return loops && ignore(path, "it is a link that leads to evalweir's own files");
  }
  function checkNames(parent: string): void {
    try {
      for (const name of namesNotInUtf8(parent)) ignore(join(parent, name), NOT_UTF8);
    } catch {
      // The watcher reports a folder that cannot be read.
    }
  }

  const { watch } = await import("chokidar");
  const watcher = watch(root, {
    ignored: (path, stats) =>
      HIDDEN.test(nameOf(path)) ||
      leadsBack(path) ||
      // Safari downloads into a folder; any other folder may have any name.
      (stats?.isFile() ? PARTIAL.test(path) : path !== root && path.endsWith(".download")),
  });
  for (const event of ["add", "change", "unlink"] as const)
    watcher.on(event, (path) => arrivals.notice(path));
  // The watcher cannot open such a name, and so reports only that its folder has changed.
  watcher.on("addDir", checkNames);
  watcher.on("raw", (_, name, details) => {
    const { watchedPath } = details as { watchedPath?: string };
    if (watchedPath && name?.includes("\uFFFD")) checkNames(watchedPath);
  });
  watcher.on("error", (error) => process.emitWarning(`Cannot watch all of ${root}: ${messageOf(error)}`));
  await new Promise<void>((ready) => watcher.once("ready", ready));

  async function poll(): Promise<void> {
    while (!closing.signal.aborted) {
      for (const path of arrivals.takeWhole(() => clock.now())) {
        if (closing.signal.aborted) return;
        try {
          if (isSpec(path)) arrivals.putBackAll(dirname(path), isSpec);
          else await onFile(nameOf(path));
        } catch (error) {
          process.emitWarning(`Cannot take ${path} yet: ${messageOf(error)}`);
          arrivals.putBack(path, clock.now() + RETRY_MS);
        }
      }
      await clock.sleep(POLL_MS, closing.signal).catch(() => {});
    }
  }
  const polling = poll();

  return {
    async close() {
      closing.abort();
      await Promise.all([watcher.close(), polling]);
    },
  };
}

function isWithin(path: string, folder: string): boolean {
  return join(path, sep).startsWith(join(folder, sep));
}

/** A path that has just gone stands for itself. */
function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
