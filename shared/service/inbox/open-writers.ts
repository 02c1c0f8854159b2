/** Finds out which files some process has open for writing. */
import { constants, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";

export type WriterState = "writing" | "none" | "unknown";

/** Takes a snapshot from `/proc`. It works only on Linux, and only for the processes that this user may inspect. */
export function inspectWriters(): (path: string) => WriterState {
  if (process.platform !== "linux") return () => "unknown";
  const written = new Set<string>();
  for (const pid of attempt(() => readdirSync("/proc")) ?? []) {
    if (!/^\d+$/.test(pid)) continue;
    for (const descriptor of attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${descriptor}`;
      attempt(() => {
        const path = readlinkSync(link);
        // The link's own mode is the one that the file was opened in.
        if (path.startsWith("/") && lstatSync(link).mode & constants.S_IWUSR) written.add(path);
      });
    }
  }
  return (path) =>
    attempt(() => {
      if (written.has(realpathSync(path))) return "writing";
      return statSync(path).uid === process.getuid?.() ? "none" : "unknown";
    }) ?? "unknown";
}

/** Ignores errors, since processes, descriptors and files can disappear during the scan. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
