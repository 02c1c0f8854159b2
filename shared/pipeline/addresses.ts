/** Whoever sends a request chooses its addresses, so they reach only what the deployment allows. */
import { dirname, sep } from "node:path";
import { Refusal } from "../errors.ts";
import type { ObjectInfo } from "../ports.ts";
import type { Pipeline } from "./pipeline.ts";
import { shardsIn } from "./shards.ts";

const ADDRESS = /^gs:\/\/([a-z\d](?:[\w.-]{0,220}[a-z\d])?)(?:\/([^\p{Cc}\p{Cs}\\]*))?$/iu;
/** Cloud Storage allows 1,024, and an output needs room for its own name. */
const MAX_NAME_BYTES = 900;
/** What the embedded backend keeps in its home beside the work folder. */
const PRIVATE_IN_HOME = /^(models|notifications\.jsonl|store\.sqlite.*)$/;
/** In the results bucket: the folders of monitors and of single runs, and `latest.json`. */
const TAKEN_IN_RESULTS = /^monitors\/|(^|\/)([\da-f]{16}(-\d+)?|latest\.json)\//i;

/** One file or, for an address that ends in `/`, the shards in that folder. */
export async function readableDataset(pipeline: Pipeline, uri: string): Promise<ObjectInfo[]> {
  const { bucket, name } = locate(pipeline, uri);
  const { datasets, results } = pipeline.buckets;
  requireAllowed(pipeline, bucket, [datasets, results], "EVALWEIR_READABLE_BUCKETS");
  if (uri.endsWith("/")) {
    const shards = await shardsIn(pipeline.bucket(bucket), name);
    if (shards.length === 0) throw new Refusal("not_found", `the folder ${uri} has no dataset files`);
    return shards;
  }
  const file = isFolder(name) ? undefined : await pipeline.bucket(bucket).stat(name);
  if (file) return [file];
  const hint =
    /\.\w+$/.test(name) && !name.includes("*") ? "" : "; for all files of a folder, end its address with /";
  throw new Refusal("not_found", `there is no file ${uri}${hint}`);
}

/** `prefix` is empty or ends in `/`. Write into a folder below it that is named for the run. */
export function writableFolder(pipeline: Pipeline, uri: string): { bucket: string; prefix: string } {
  const { bucket, name } = locate(pipeline, uri);
  const prefix = isFolder(name) ? name : `${name}/`;
  const { datasets, results } = pipeline.buckets;
  if (bucket.toLowerCase() === datasets) {
    throw new Refusal(
      "forbidden",
      `output in ${uri} would start runs of its own; use gs://${results}/FOLDER`,
    );
  }
  if (bucket.toLowerCase() === results && TAKEN_IN_RESULTS.test(prefix)) {
    throw new Refusal("forbidden", `${uri} is kept for other results; choose another folder`);
  }
  requireAllowed(pipeline, bucket, [results], "EVALWEIR_WRITABLE_BUCKETS");
  return { bucket, prefix };
}

function locate(pipeline: Pipeline, uri: string): { bucket: string; name: string } {
  const home = homeOf(pipeline);
  // Local results give their addresses as paths, and a caller may hand one back.
  const address = home && uri.startsWith(home) ? `gs://${uri.slice(home.length).replaceAll(sep, "/")}` : uri;
  const [, bucket, name = ""] = ADDRESS.exec(address) ?? [];
  if (!bucket || Buffer.byteLength(name) > MAX_NAME_BYTES || /(^|\/)(\.{0,2}\/|\.{1,2}$)/.test(name)) {
    throw new Refusal(
      "bad_address",
      `${JSON.stringify(uri.slice(0, 200))} is not an address of the form gs://BUCKET/PATH, ` +
        `with no "." or ".." and up to ${MAX_NAME_BYTES} bytes${home ? `; it means ${home}BUCKET/PATH` : ""}`,
    );
  }
  return { bucket, name };
}

function requireAllowed(pipeline: Pipeline, bucket: string, own: string[], variable: string): void {
  const isLocal = homeOf(pipeline) !== undefined;
  // Many file systems ignore case.
  const folded = bucket.toLowerCase();
  if (folded === pipeline.buckets.work || (isLocal && PRIVATE_IN_HOME.test(folded))) {
    throw new Refusal("forbidden", `gs://${bucket} is private to evalweir; use another bucket`);
  }
  const listed = (pipeline.settings.env[variable] ?? "").split(/[\s,]+/);
  const allowed = [...own, ...listed.map((entry) => entry.replace(/^gs:\/\/|\/$/g, ""))];
  if (!isLocal && !allowed.includes(bucket)) {
    throw new Refusal(
      "forbidden",
      `this deployment does not allow gs://${bucket}; use gs://${own[0]}, or have it added to ${variable}`,
    );
  }
}

/** With a separator at its end; undefined in the cloud. */
function homeOf(pipeline: Pipeline): string | undefined {
  const results = pipeline.bucket(pipeline.buckets.results).uri("");
  return results.startsWith("gs://") ? undefined : dirname(results) + sep;
}

function isFolder(name: string): boolean {
  return name === "" || name.endsWith("/");
}
