/** Watches the inbox folder, and reports each file once it is completely written. */
import { mkdir } from "node:fs/promises";
import { dirname, relative, resolve, sep } from "node:path";
import { isSpecName } from "../../spec/spec-file.ts";
import { type Clock, SECOND, systemClock } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { Arrivals } from "./arrivals.ts";

const POLL_MS = 100;
const RETRY_MS = 10 * SECOND;

const HIDDEN = /(^|\/)(\.|~\$)/;
const PARTIAL = /(~|\.(tmp|temp|part|partial|filepart|crdownload|download|opdownload|gstmp|swp))$/i;

/**
 * Calls `onFile` for each file that exists, arrives or changes: one call at a time, and again later if it fails. When
 * a spec arrives, the files below it are reported again in its place, since a handler that listed them itself would
 * also find half-copied ones.
 */
export async function watchFolder(
  folder: string,
  onFile: (name: string) => Promise<void>,
  clock: Clock = systemClock,
): Promise<{ close(): Promise<void> }> {
  const root = resolve(folder);
  const nameOf = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const isSpec = (path: string): boolean => isSpecName(nameOf(path));
  const arrivals = new Arrivals();
  const closing = new AbortController();

  await mkdir(root, { recursive: true });
  const { watch } = await import("chokidar");
  const watcher = watch(root, {
    ignored: (path, stats) =>
      HIDDEN.test(nameOf(path)) ||
      // Safari downloads into a folder; any other folder may have any name.
      (stats?.isFile() ? PARTIAL.test(path) : path !== root && path.endsWith(".download")),
  });
  for (const event of ["add", "change", "unlink"] as const)
    watcher.on(event, (path) => arrivals.notice(path));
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
