import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../shared/errors.ts";
import { readJson } from "../shared/objects.ts";
import { finalStatusOf, outputFolder, type Run } from "../shared/pipeline/run.ts";
import { EXPORT_FILES } from "../shared/report/export/file-names.ts";
import type { Summary } from "../shared/report/summary.ts";
import type { Spec } from "../shared/spec/spec.ts";
import { isDeployment, type Service } from "./context.ts";
import { tell } from "./terminal.ts";

const SUMMARY = "summary.json";
const ALL_EXPORTS: string[] = Object.values(EXPORT_FILES).flat();
const RESULT_FILES = [SUMMARY, "result.json", "report.html", ...ALL_EXPORTS];

/** Refuses, before the run, an `--out` that could not take its result or would lose one of these files to it. */
export function checkOut(out: string | undefined, datasetPaths: string[] = []): void {
  if (out === undefined) return;
  requireWritable(out);
  if (!existsSync(out)) return;
  const replaced = RESULT_FILES.map((name) => join(realpathSync(out), name));
  const endangered = datasetPaths.find((path) => replaced.includes(realpathSync(path)));
  if (endangered) throw new Refusal("usage", `--out ${out} would replace ${endangered}; name another folder`);
}

/** Of the folder itself or, if it is yet to be made, the nearest one above. */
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
 * Takes the place of an earlier result, and says whether it did: a run that failed leaves one with scores standing,
 * since that may be a gate's only baseline. The summary goes first and comes last, as it marks a result as whole.
 */
export async function copyResult(service: Service, run: Run, out: string): Promise<boolean> {
  const { pipeline } = service;
  const results = pipeline.bucket(pipeline.buckets.results);
  const folder = outputFolder(run);
  const target = pipeline.bucket(resolve(out));
  const earlier = (await readJson<Partial<Summary> | null>(target, SUMMARY).catch(() => null))?.run;
  if (finalStatusOf(run) === "failed" && earlier?.status && earlier.status !== "failed") {
    tell(`This run failed, so ${out} still holds the result of run ${earlier.id}.`);
    return false;
  }
  for (const name of [SUMMARY, ...exportsOf(earlier?.spec)]) await target.delete(name);

  const files = await Array.fromAsync(results.list(folder));
  const isSummary = (name: string): number => Number(name === folder + SUMMARY);
  for (const file of files.sort((a, b) => isSummary(a.name) - isSummary(b.name))) {
    const name = file.name.slice(folder.length);
    if (isDeployment(service)) await target.write(name, results.read(file.name));
    else await target.copy(file, name);
  }

  // Another tool's `junit.xml` cannot be told from one that `export` wrote, so neither is removed.
  const stale = ALL_EXPORTS.filter(
    (name) => !exportsOf(run.spec).includes(name) && existsSync(join(out, name)),
  );
  if (earlier && stale.length > 0) tell(`Still in ${out}, and not from this run: ${stale.join(", ")}`);
  return true;
}

function exportsOf(spec: Spec | undefined): string[] {
  return spec?.outputs?.flatMap((format) => EXPORT_FILES[format] ?? []) ?? [];
}
