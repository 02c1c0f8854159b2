/** For the checks against reference data, which is not part of this project. */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";

const [, script = "", folder] = process.argv;
if (!folder) {
  console.error(`Usage: node scripts/${basename(script)} DATA_FOLDER`);
  process.exit(2);
}

const read = (name: string): string => readFileSync(join(folder, name), "utf8");

export function readJson<T>(name: string): T {
  return JSON.parse(read(name)) as T;
}

export function readJsonl<T>(name: string): T[] {
  const lines = read(name).split("\n").filter(Boolean);
  if (lines.length === 0) throw new Error(`${name} is empty`);
  return lines.map((line) => JSON.parse(line) as T);
}
