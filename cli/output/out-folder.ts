/** The `--out` option: checks the folder before a run, and copies the result into it afterwards. */
import { accessSync, constants, createReadStream, existsSync, realpathSync, statSync } from "node:fs";
import { mkdir, mkdtempDisposable, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { InvalidArgumentError } from "commander";
import { flush, nameFullDisk } from "../../shared/backends/local/files.ts";
import {
  ALL_RESULT_FILES,
  EXPORT_FILES,
  MATRIX_FILE,
  REPORT_FILE,
  RESULT_FILE,
  SUMMARY_FILE,
} from "../../shared/results/files.ts";
import { exportsOf, ResultFolder } from "../../shared/results/folder.ts";
import { finalStatusOf, folderOfRun, type Run } from "../../shared/runs/run.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { messageOf, Refusal } from "../../shared/util/errors.ts";
import { printMessage } from "./terminal.ts";

/** Enough for a summary's `run`, which holds the spec. */
const HEAD_BYTES = 4 * 1024 * 1024;

/** Refuses a folder that cannot be written, or in which the result would overwrite a dataset or another tool's file. */
export async function checkOut(out: string | undefined, datasetPaths: string[] = []): Promise<void> {
  if (out === undefined) return;
  requireWritable(out);
  if (!existsSync(out)) return;
  const replaced = ALL_RESULT_FILES.map((name) => join(realpathSync(out), name));
  const endangered = datasetPaths.find((path) => replaced.includes(realpathSync(path)));
  if (endangered) throw new Refusal("usage", `--out ${out} would replace ${endangered}; name another folder`);

  const present = [SUMMARY_FILE, RESULT_FILE, REPORT_FILE].filter((name) => existsSync(join(out, name)));
  for (const name of present) {
    // A report has no mark of its own, and belongs to the result beside it.
    if (name === REPORT_FILE ? present.length > 1 : await isOurs(join(out, name))) continue;
    throw new Refusal(
      "usage",
      `--out ${out} would replace ${join(out, name)}, which evalweir did not write; name another folder`,
    );
  }
}

/** True of a `summary.json` or a `result.json`, also if it was reformatted or cut short after its start. */
async function isOurs(path: string): Promise<boolean> {
  if (!statSync(path).isFile()) return false;
  const start = await text(createReadStream(path, { end: HEAD_BYTES }));
  return /"summary_metrics"\s*:/.test(start) && /"format"\s*:\s*\d/.test(start);
}

/** Checks the folder or, if it does not exist yet, its nearest existing parent. */
export function requireWritable(path: string): void {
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
  const source = folderOfRun(runtime, run);
  try {
    await mkdir(out, { recursive: true });
    // The earlier result stays until all of the new one is on the same disk.
    await using draft = await mkdtempDisposable(join(resolve(out), ".evalweir-"));
    const names = await source.copyTo(new ResultFolder(runtime.bucket(draft.path)), {
      isSameBackend: !project,
    });
    // A run and a matrix have different main files, and one must not be left beside the other.
    const other = run.variants ? [RESULT_FILE] : earlier?.spec.matrix ? [MATRIX_FILE] : [];
    await moveResult(draft.path, out, names, [...exportsOf(earlier?.spec), ...other]);
  } catch (error) {
    const cause = messageOf(nameFullDisk(error, out));
    throw new Refusal("unusable_out", `Cannot copy the result to ${out}. ${cause} It is in ${source.uri}`);
  }
  // Another tool's `junit.xml` cannot be told from one that `export` wrote, so neither is removed.
  const stale = Object.values(EXPORT_FILES)
    .flat()
    .filter((name) => !exportsOf(run.spec).includes(name) && existsSync(join(out, name)));
  if (earlier && stale.length > 0)
    printMessage(`Still in ${out}, and not from this run: ${stale.join(", ")}`);
  return true;
}

/** The summary is removed first and moved last, since it marks a result as complete. */
async function moveResult(
  from: string,
  to: string,
  names: string[],
  earlierExports: string[],
): Promise<void> {
  for (const name of [SUMMARY_FILE, ...earlierExports]) await rm(join(to, name), { force: true });
  const order = [...new Set([RESULT_FILE, ...names]).difference(new Set([SUMMARY_FILE])), SUMMARY_FILE];
  for (const name of order.filter((each) => names.includes(each))) {
    await mkdir(dirname(join(to, name)), { recursive: true });
    await rename(join(from, name), join(to, name));
  }
  await flush(to, "folder");
}

/** Parses an option that names where to write. It refuses an address, which would become a folder called `gs:`. */
export function localPath(path: string): string {
  if (/^\w{2,}:\/\//.test(path)) throw new InvalidArgumentError("Expected a path on this machine.");
  return path;
}
