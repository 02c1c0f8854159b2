/** Tells whether another process has exited. */
import { readFileSync } from "node:fs";

export function hasExited(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
  return isZombieOrThread(pid);
}

/**
 * Two things still answer signals: a killed process that its parent has not reaped, which in a container may never
 * happen, and a thread that has been given the same id, which is likely in a new container, where ids start again.
 */
function isZombieOrThread(pid: number): boolean {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    const owner = Number(/^Tgid:\s+(\d+)/m.exec(status)?.[1] ?? pid);
    return /^State:\s+Z/m.test(status) || owner !== pid;
  } catch {
    return false;
  }
}
