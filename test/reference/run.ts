/**
 * Runs the checks against outside tools and data: `node test/reference/run.ts FOLDER [CHECK…] [--except CHECK]`.
 * FOLDER holds `data/` and `reference/`, as docs/benchmarks.md describes them.
 */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, extname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { setup as build } from "../build.ts";
import { pythonWith } from "../support/python.ts";

/** A check is a program that takes FOLDER, and exits with 0 only if it found all that it needs and all agreed. */
const CHECKS: Record<string, string> = {
  "text-metrics": "text-metrics.ts",
  "tool-metrics": "tool-metrics.ts",
  trials: "trials.ts",
  traces: "traces.ts",
  "message-sdks": "message-sdks/check.ts",
  retrieval: "retrieval.ts",
  answers: "answers.ts",
  "judge-replay": "judge-replay.ts",
  decisions: "decisions/check.py",
  neural: "neural/check.sh",
  otlp: "otlp/check.ts",
  "model-servers": "model-servers/check.ts",
  "vertex-requests": "vertex-requests.ts",
  notebook: "notebook/check.ts",
  "vertex-sdks": "vertex-sdks/check.ts",
};

/** By a check's extension. One in Python gets the packages of the `requirements.txt` beside it. */
const INTERPRETERS: Record<string, (file: string) => string> = {
  ".ts": () => process.execPath,
  ".sh": () => "bash",
  ".py": (file) => pythonWith(join(dirname(file), "requirements.txt")),
};

function refuse(problem: string): never {
  console.error(`${problem}\nUsage: node test/reference/run.ts FOLDER [${Object.keys(CHECKS).join(" | ")}]…`);
  process.exit(2);
}

function passes(name: string, folder: string): boolean {
  const started = performance.now();
  console.log(`--- ${name}`);
  const file = join(import.meta.dirname, CHECKS[name]!);
  const { status, error } = spawnSync(INTERPRETERS[extname(file)]!(file), [file, resolve(folder)], {
    cwd: join(import.meta.dirname, "../.."),
    env: { ...process.env, PATH: `${dirname(process.execPath)}${delimiter}${process.env.PATH}` },
    stdio: "inherit",
  });
  if (error) console.error(error.message);
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(`--- ${status === 0 ? "passed" : "FAILED"} in ${seconds} s: ${name}`);
  return status === 0;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { except: { type: "string", multiple: true, default: [] } },
});
const [folder, ...chosen] = positionals;
if (!folder) refuse("Name the folder of outside data.");
for (const part of ["data", "reference"]) {
  if (!existsSync(join(folder, part))) refuse(`${resolve(folder)} has no ${part}/.`);
}
for (const name of [...chosen, ...values.except])
  if (!Object.hasOwn(CHECKS, name)) refuse(`There is no check "${name}".`);

build();
const names = (chosen.length > 0 ? chosen : Object.keys(CHECKS)).filter(
  (name) => !values.except.includes(name),
);
const failed = names.filter((name) => !passes(name, folder));
if (failed.length > 0) console.log(`Failed: ${failed.join(", ")}`);
console.log(`reference: ${names.length - failed.length} passed, ${failed.length} failed`);
process.exitCode = failed.length > 0 ? 1 : 0;
