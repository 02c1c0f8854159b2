import { basename, dirname, resolve } from "node:path";
import { Refusal } from "../errors.ts";
import { readJson } from "../objects.ts";
import type { Bucket, ObjectInfo } from "../ports.ts";
import { readResultHead } from "../report/result-file.ts";
import type { StoredResult } from "../report/result-table.ts";
import { FORMAT, type Summary } from "../report/summary.ts";
import type { Pipeline } from "./pipeline.ts";
import { getRun, listRuns } from "./run-store.ts";
import { outputFolder } from "./run.ts";

export interface FoundResult extends StoredResult {
  file: ObjectInfo;
  /** If a `latest.json` led here, the folder that holds it and the earlier runs. */
  series?: string;
}

export interface FindOptions {
  /** Allows paths on this machine. Only for what a user of this process typed, never for a request. */
  local?: boolean;
}

/** A folder of a bucket; `folder` is empty or ends in "/". */
interface Place {
  bucket: Bucket;
  folder: string;
}

const LATEST = "latest.json";
const OWN_FILES = ["result.json", "summary.json", LATEST];
const RUNS_SEARCHED_BY_NAME = 200;

/** The result that a run id, a result folder, a file in one, or a `latest.json` stands for. */
export async function findResult(
  pipeline: Pipeline,
  reference: string,
  { local = false }: FindOptions = {},
): Promise<FoundResult> {
  const results = pipeline.bucket(pipeline.buckets.results);
  const run = (await getRun(pipeline.store, reference))?.data;
  const file = OWN_FILES.includes(basename(reference)) ? basename(reference) : undefined;
  const path = file ? reference.slice(0, -file.length) : reference;
  const places = run
    ? [{ bucket: results, folder: outputFolder(run) }]
    : [
        ...(local ? [{ bucket: pipeline.bucket(resolve(path)), folder: "" }] : []),
        ...foldersWithin(results, path).map((folder) => ({ bucket: results, folder })),
      ];

  for (const place of places) {
    const found =
      (file !== LATEST && (await openResult(place.bucket, `${place.folder}result.json`))) ||
      ((file ?? LATEST) === LATEST && (await followLatest(place)));
    if (found) return found;
  }
  if (run && run.phase !== "done") throw new Refusal("conflict", `run ${reference} has not ended yet`);
  // A result.json that was saved under another name.
  if (local && !file && reference.endsWith(".json")) {
    const renamed = await openResult(pipeline.bucket(dirname(resolve(reference))), basename(reference));
    if (renamed) return renamed;
  }
  throw await noResult(pipeline, reference, local);
}

async function noResult(pipeline: Pipeline, reference: string, local: boolean): Promise<Refusal> {
  const where = local ? "" : ` under ${rootOf(pipeline.bucket(pipeline.buckets.results))}`;
  const recent = local ? await listRuns(pipeline.store, {}, RUNS_SEARCHED_BY_NAME) : [];
  const namesake = recent.find(({ spec }) => spec.run === reference);
  const hint = namesake ? `. Runs can share a name; the newest with this one has the id ${namesake.id}` : "";
  return new Refusal(
    "not_found",
    `there is no result ${JSON.stringify(reference)}; name a run id, or a result folder or latest.json${where}${hint}`,
  );
}

export async function openResult(bucket: Bucket, name: string): Promise<FoundResult | undefined> {
  const file = await bucket.stat(name);
  if (!file) return undefined;
  const { generation } = file;
  const head = await readResultHead(bucket.read(name, { generation })).catch(absentIfNotJson);
  if (head?.summary.run?.format !== FORMAT) {
    throw new Refusal("damaged_result", `${bucket.uri(name)} is not a result.json as this version writes it`);
  }
  const table = (): AsyncIterable<Uint8Array> => bucket.read(name, { generation, start: head.tableStart });
  return { summary: head.summary, table, file };
}

function rootOf(bucket: Bucket): string {
  return bucket.uri("x").slice(0, -1);
}

/** What a path may mean inside the results bucket: its full address, `results/a/b`, or `a/b`. */
function foldersWithin(results: Bucket, path: string): string[] {
  const root = rootOf(results);
  const name = path.startsWith(root) ? path.slice(root.length) : path;
  const steps = name.replace(/^\.\/|\/$/g, "").split("/");
  if (steps.some((step) => /^\.{0,2}$|[\\\p{Cc}]/u.test(step)) || Buffer.byteLength(name) > 900) return [];
  const readings = steps[0] === "results" && steps.length > 1 ? [steps, steps.slice(1)] : [steps];
  return readings.map((reading) => `${reading.join("/")}/`);
}

async function followLatest({ bucket, folder }: Place): Promise<FoundResult | undefined> {
  if (!(await bucket.stat(folder + LATEST))) return undefined;
  const id = (await readJson<Partial<Summary>>(bucket, folder + LATEST).catch(absentIfNotJson))?.run?.id;
  if (typeof id !== "string" || !/^[\w-]+$/.test(id)) return undefined;
  const latest = await openResult(bucket, `${folder}${id}/result.json`);
  return latest && { ...latest, series: folder };
}

function absentIfNotJson(error: unknown): undefined {
  if (error instanceof SyntaxError) return undefined;
  throw error;
}
