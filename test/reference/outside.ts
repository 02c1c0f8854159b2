/** Reads and evaluates files of the outside folder that run.ts passes to each check. A missing or empty file throws. */
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const read = (name: string): string => readFileSync(join(process.argv[2]!, name), "utf8");

export function readJson<T>(name: string): T {
  return JSON.parse(read(name)) as T;
}

export function readJsonl<T>(name: string): T[] {
  const lines = read(name).split("\n").filter(Boolean);
  if (lines.length === 0) throw new Error(`${name} is empty`);
  return lines.map((line) => JSON.parse(line) as T);
}

export interface Result {
  summary_metrics: Record<string, number>;
  metrics_table: Record<string, any>[];
}

/** What `evalweir run` makes of a file, given only this spec. The caller must check for rows that failed. */
export function resultOf(name: string, spec: object): Result {
  using folder = mkdtempDisposableSync(join(tmpdir(), "evalweir-reference-"));
  const command = [join(import.meta.dirname, "../../dist/cli.js"), "run", resolve(process.argv[2]!, name)];
  writeFileSync(join(folder.path, "spec.json"), JSON.stringify(spec));
  spawnSync(process.execPath, [...command, "--spec", "spec.json", "--out", "out"], {
    cwd: folder.path,
    stdio: ["ignore", "ignore", "inherit"],
  });
  return JSON.parse(readFileSync(join(folder.path, "out/result.json"), "utf8")) as Result;
}

/** Prints a claim, and fails the check unless it holds. */
export function claim(holds: boolean, text: string): void {
  console.log(`${holds ? "ok    " : "FAILED"}  ${text}`);
  if (!holds) process.exitCode = 1;
}
