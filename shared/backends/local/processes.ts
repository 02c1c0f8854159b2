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
 * A killed process answers signals until its parent collects it, which in a container may be never. So does a
 * thread that has been given its number, which is likely in a new container, where numbers start again.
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
