/** Finds the result that a run id, a result folder, a file in one, or a `latest.json` stands for. */
import { basename, dirname, resolve } from "node:path";
import type { Bucket } from "../ports/bucket.ts";
import { LATEST_FILE, RESULT_FILE, SUMMARY_FILE } from "../results/files.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import { followLatest } from "../results/latest.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { Refusal } from "../util/errors.ts";
import { folderOfRun } from "./run.ts";
import { getRun, listRuns } from "./store.ts";

export interface FindOptions {
  /** Allows paths on this machine. Only for what a user of this process typed, never for a request. */
  local?: boolean;
}

const OWN_FILES = [RESULT_FILE, SUMMARY_FILE, LATEST_FILE];
const RUNS_SEARCHED_BY_NAME = 200;

export async function findResult(
  runtime: Runtime,
  reference: string,
  { local = false }: FindOptions = {},
): Promise<FoundResult> {
  const results = runtime.bucket(runtime.buckets.results);
  const run = (await getRun(runtime.store, reference))?.data;
  const file = OWN_FILES.includes(basename(reference)) ? basename(reference) : undefined;
  const path = file ? reference.slice(0, -file.length) : reference;
  const folders = run
    ? [folderOfRun(runtime, run)]
    : [
        ...(local ? [new ResultFolder(runtime.bucket(resolve(path)))] : []),
        ...foldersWithin(results, path).map((folder) => new ResultFolder(results, folder)),
      ];

  for (const folder of folders) {
    const found =
      (file !== LATEST_FILE && (await folder.open())) ||
      ((file ?? LATEST_FILE) === LATEST_FILE && (await followLatest(folder)));
    if (found) return found;
  }
  if (run && run.phase !== "done") throw new Refusal("conflict", `run ${reference} has not ended yet`);
  if (run?.variants) {
    const ids = run.variants.map(({ id, name }) => `${id} (${name})`).join(", ");
    throw new Refusal("usage", `run ${reference} is a matrix; name one of its variants: ${ids}`);
  }
  // A result.json that was saved under another name.
  if (local && !file && reference.endsWith(".json")) {
    const renamed = await new ResultFolder(runtime.bucket(dirname(resolve(reference)))).open(
      basename(reference),
    );
    if (renamed) return renamed;
  }
  throw await noResult(runtime, reference, local);
}

async function noResult(runtime: Runtime, reference: string, local: boolean): Promise<Refusal> {
  const where = local ? "" : ` under ${rootOf(runtime.bucket(runtime.buckets.results))}`;
  const recent = local ? await listRuns(runtime.store, {}, RUNS_SEARCHED_BY_NAME) : [];
  const namesake = recent.find(({ spec }) => spec.run === reference);
  const hint = namesake ? `. Runs can share a name; the newest with this one has the id ${namesake.id}` : "";
  return new Refusal(
    "not_found",
    `there is no result ${JSON.stringify(reference)}; name a run id, or a result folder or latest.json${where}${hint}`,
  );
}

function rootOf(bucket: Bucket): string {
  return bucket.uri("x").slice(0, -1);
}

/** The folders of the results bucket that a path may mean. It may be a full address, `results/a/b` or `a/b`. */
function foldersWithin(results: Bucket, path: string): string[] {
  const root = rootOf(results);
  const name = path.startsWith(root) ? path.slice(root.length) : path;
  const steps = name.replace(/^\.\/|\/$/g, "").split("/");
  if (steps.some((step) => /^\.{0,2}$|[\\\p{Cc}]/u.test(step)) || Buffer.byteLength(name) > 900) return [];
  const readings = steps[0] === "results" && steps.length > 1 ? [steps, steps.slice(1)] : [steps];
  return readings.map((reading) => `${reading.join("/")}/`);
}
