/** What the benchmarks share: timing, taking turns, and sizes for the smoke test. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export const ROOT = join(import.meta.dirname, "../..");
/** The command of a checkout that has been built. */
export const commandOf = (build: string) => [process.execPath, join(build, "dist/cli.js")];
export const EVALWEIR = commandOf(ROOT);
export const MACHINE = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
const TICKS_PER_SECOND = 100;

/** Set by bench/smoke.ts. Wrong results still fail, but the figures mean nothing, so no goal is checked. */
export const IS_SMOKE_TEST = process.env.BENCH_SMOKE === "1";

export const sized = <T>(full: T, tiny: T) => (IS_SMOKE_TEST ? tiny : full);

export const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

/** A missed goal makes the benchmark exit with 1. */
export function checkGoal(met: boolean) {
  if (!met && !IS_SMOKE_TEST) process.exitCode = 1;
  return met;
}

/** The wall time of a whole process, which must succeed. */
export async function timeProcess([program, ...args]: string[], env: Record<string, string> = {}) {
  const started = performance.now();
  const child = spawn(program!, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}:\n${stderr}`);
  return { seconds: (performance.now() - started) / 1000, stdout, stderr };
}

/** The wall time and CPU time of a command, which gets an empty folder. No other child may end meanwhile. */
export async function timeInScratch(command: (scratch: string) => string[], env?: Record<string, string>) {
  const before = cpuSecondsOf(process.pid, "children");
  const timing = await inScratch((scratch) => timeProcess(command(scratch), env));
  return { ...timing, cpuSeconds: cpuSecondsOf(process.pid, "children") - before };
}

export async function inScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "evalweir-bench-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * Each rival's median try. The rivals alternate, so that a slow period of the machine affects all alike.
 * A rival whose tries add up to `budgetSeconds` gets no more.
 */
export async function inTurns<T extends { seconds: number }>(
  rivals: Record<string, () => Promise<T>>,
  { rounds = 5, budgetSeconds = 15 } = {},
): Promise<Record<string, T>> {
  const all = Object.entries(rivals).map(([name, attempt]) => ({ name, attempt, tries: [] as T[] }));
  for (let round = 0; round < sized(rounds, 1); round++) {
    for (const { attempt, tries } of all) {
      const spent = tries.reduce((sum, { seconds }) => sum + seconds, 0);
      if (spent < budgetSeconds) tries.push(await attempt());
    }
  }
  return Object.fromEntries(
    all.map(({ name, tries }) => [
      name,
      tries.sort((a, b) => a.seconds - b.seconds)[(tries.length - 1) >> 1]!,
    ]),
  );
}

/** A process's resident memory: `VmRSS` is now, and `VmHWM` its peak. Linux only. */
export function megabytesOf(pid: number, field: "VmRSS" | "VmHWM" = "VmRSS") {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Math.round(Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)![1]) / 1024);
}

/** The CPU time of a process so far, or of its children that have ended. Linux only. */
export function cpuSecondsOf(pid: number, whose: "own" | "children" = "own") {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ");
  const [user, system] = fields.slice(whose === "own" ? 11 : 13);
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}
