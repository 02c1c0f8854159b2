/** The `--out` option: checks the folder before a run, and copies the result into it afterwards. */
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InvalidArgumentError } from "commander";
import { ALL_RESULT_FILES, EXPORT_FILES } from "../../shared/results/files.ts";
import { exportsOf, ResultFolder } from "../../shared/results/folder.ts";
import { finalStatusOf, folderOfRun, type Run } from "../../shared/runs/run.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { printMessage } from "./terminal.ts";

/** Refuses a folder that cannot be written, or in which the result would overwrite one of the dataset's files. */
export function checkOut(out: string | undefined, datasetPaths: string[] = []): void {
  if (out === undefined) return;
  requireWritable(out);
  if (!existsSync(out)) return;
  const replaced = ALL_RESULT_FILES.map((name) => join(realpathSync(out), name));
  const endangered = datasetPaths.find((path) => replaced.includes(realpathSync(path)));
  if (endangered) throw new Refusal("usage", `--out ${out} would replace ${endangered}; name another folder`);
}

/** Checks the folder or, if it does not exist yet, its nearest existing parent. */
function requireWritable(path: string): void {
  if (!existsSync(path) && path !== dirname(path)) return requireWritable(dirname(path));
  try {
    accessSync(path, constants.W_OK);
    if (statSync(path).isDirectory()) return;
  } catch {
    throw new Refusal("usage", `--out: cannot write to ${path}; name another folder`);
  }
  throw new Refusal("usage", `--out: ${path} is a file; name a folder`);
}

/**
 * Copies the result into `out`, and returns whether it did. A failed run does not replace an earlier result that has
 * scores, since that may be a gate's only baseline.
 */
export async function copyResult({ runtime, project }: Evaluations, run: Run, out: string): Promise<boolean> {
  const target = new ResultFolder(runtime.bucket(resolve(out)));
  const earlier = (await target.readSummary().catch(() => undefined))?.run;
  if (finalStatusOf(run) === "failed" && earlier?.status && earlier.status !== "failed") {
    printMessage(`This run failed, so ${out} still holds the result of run ${earlier.id}.`);
    return false;
  }
  await folderOfRun(runtime, run).copyTo(target, { isSameBackend: !project });
  // Another tool's `junit.xml` cannot be told from one that `export` wrote, so neither is removed.
  const stale = Object.values(EXPORT_FILES)
    .flat()
    .filter((name) => !exportsOf(run.spec).includes(name) && existsSync(join(out, name)));
  if (earlier && stale.length > 0)
    printMessage(`Still in ${out}, and not from this run: ${stale.join(", ")}`);
  return true;
}

/** Parses an option that names where to write. It refuses an address, which would become a folder called `gs:`. */
export function localPath(text: string): string {
  if (/^\w{2,}:\/\//.test(text)) throw new InvalidArgumentError("Expected a path on this machine.");
  return text;
}
