/** Installs and runs the tools that convert a model, all inside the models folder. */
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { copyFile, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf, Refusal } from "../../../util/errors.ts";
import { findRuntime, installArguments } from "../onnx-runtime.ts";

export type Progress = (message: string) => void;

const COMET = "unbabel-comet==2.2.7";
const SCRIPTS = join(dirname(createRequire(import.meta.url).resolve("evalweir/package.json")), "python");

export async function installRuntime(modelsFolder: string, progress: Progress): Promise<void> {
  if (findRuntime(modelsFolder)) return;
  progress("Installing the model runtime (360 MB)");
  const options = [...installArguments(modelsFolder), "--no-audit", "--no-fund"];
  await run("npm", options, "setup_failed", "Installing the model runtime");
}

/** Returns the interpreter of a virtual environment with the converter's packages. */
export async function installPython(modelsFolder: string, progress: Progress): Promise<string> {
  const environment = join(modelsFolder, ".python");
  const python = join(environment, "bin", "python");
  const wanted = join(SCRIPTS, "requirements.txt");
  const installed = join(environment, "requirements.txt");
  if (existsSync(installed) && (await readFile(installed)).equals(await readFile(wanted))) return python;

  checkPython();
  progress(`Installing PyTorch and the converter into ${environment} (up to 7 GB; only \`prepare\` uses it)`);
  await run("python3", ["-m", "venv", environment], "setup_failed", "Creating a Python environment");
  const pip = ["-m", "pip", "install", "--quiet", "--no-compile"];
  await run(python, [...pip, "--requirement", wanted], "setup_failed", "Installing the converter");
  await run(python, [...pip, "--no-deps", COMET], "setup_failed", "Installing COMET");
  await copyFile(wanted, installed);
  return python;
}

export function runConverter(python: string, options: string[]): Promise<void> {
  return run(python, [join(SCRIPTS, "convert.py"), ...options], "conversion_failed", "The conversion");
}

function checkPython(): void {
  if (spawnSync("python3", ["-c", "import sys; sys.exit(sys.version_info < (3, 14))"]).status === 0) return;
  throw new Refusal(
    "python_missing",
    "Converting a model needs Python 3.14 or later, as `python3` on the PATH.",
  );
}

/** The command's output goes to standard error, which leaves standard output to `--json`. */
async function run(command: string, options: string[], code: string, what: string): Promise<void> {
  const child = spawn(command, options, { stdio: ["ignore", 2, 2] });
  const [status, signal] = await once(child, "exit").catch((cause: unknown) => {
    throw new Refusal(code, `${what} could not start: ${messageOf(cause)}`, { cause });
  });
  if (signal) throw new Refusal(code, `${what} was ended by ${signal}, perhaps for lack of memory.`);
  if (status !== 0) throw new Refusal(code, `${what} failed; the cause is printed above.`);
}
