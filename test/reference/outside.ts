/** Reads files of the outside folder that run.ts passes to each check. A missing or empty file throws. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

const read = (name: string): string => readFileSync(join(process.argv[2]!, name), "utf8");

export function readJson<T>(name: string): T {
  return JSON.parse(read(name)) as T;
}

export function readJsonl<T>(name: string): T[] {
  const lines = read(name).split("\n").filter(Boolean);
  if (lines.length === 0) throw new Error(`${name} is empty`);
  return lines.map((line) => JSON.parse(line) as T);
}
