/** Resolves the `gs://` addresses in a request, and confines them to the buckets that the deployment allows. */
import { sep } from "node:path";
import type { ObjectInfo } from "../../ports/bucket.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { Refusal } from "../../util/errors.ts";
import { variable } from "../../util/variables.ts";
import { shardsIn } from "./shards.ts";

const ADDRESS = /^gs:\/\/([a-z\d](?:[\w.-]{0,220}[a-z\d])?)(?:\/([^\p{Cc}\p{Cs}\\]*))?$/iu;
/** Cloud Storage allows a name 1,024 bytes, and an output needs room for its own file name. */
const MAX_NAME_BYTES = 900;
/** What the embedded backend keeps in its home beside the work folder. */
const PRIVATE_IN_HOME = /^(models|notifications\.jsonl|store\.sqlite.*)$/;
/** What is reserved in the results bucket: the folders of monitors and of single runs, and `latest.json`. */
const TAKEN_IN_RESULTS = /^monitors\/|(^|\/)([\da-f]{16}(-\d+)?|latest\.json)\//i;

/** One file or, for an address that ends in `/`, the shards in that folder. */
export async function readableDataset(runtime: Runtime, uri: string): Promise<ObjectInfo[]> {
  const { bucket, name } = locate(runtime, uri);
  const { datasets, results } = runtime.buckets;
  requireAllowed(runtime, bucket, [datasets, results], "EVALWEIR_READABLE_BUCKETS");
  if (uri.endsWith("/")) {
    const shards = await shardsIn(runtime.bucket(bucket), name);
    if (shards.length === 0) throw new Refusal("not_found", `the folder ${uri} has no dataset files`);
    return shards;
  }
  const file = isFolder(name) ? undefined : await runtime.bucket(bucket).stat(name);
  if (file) return [file];
  const hint =
    /\.\w+$/.test(name) && !name.includes("*") ? "" : "; for all files of a folder, end its address with /";
  throw new Refusal("not_found", `there is no file ${uri}${hint}`);
}

/**
 * Checks an output address. `prefix` is empty or ends in `/`; write into a folder below it that is named for the run.
 */
export function writableFolder(runtime: Runtime, uri: string): { bucket: string; prefix: string } {
  const { bucket, name } = locate(runtime, uri);
  const prefix = isFolder(name) ? name : `${name}/`;
  const { datasets, results } = runtime.buckets;
  if (bucket.toLowerCase() === datasets) {
    throw new Refusal(
      "forbidden",
      `output in ${uri} would start runs of its own; use gs://${results}/FOLDER`,
    );
  }
  if (bucket.toLowerCase() === results && TAKEN_IN_RESULTS.test(prefix)) {
    throw new Refusal("forbidden", `${uri} is kept for other results; choose another folder`);
  }
  requireAllowed(runtime, bucket, [results], "EVALWEIR_WRITABLE_BUCKETS");
  return { bucket, prefix };
}

function locate(runtime: Runtime, uri: string): { bucket: string; name: string } {
  const home = runtime.profile.home && runtime.profile.home + sep;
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

function requireAllowed(
  runtime: Runtime,
  bucket: string,
  own: string[],
  allowList: "EVALWEIR_READABLE_BUCKETS" | "EVALWEIR_WRITABLE_BUCKETS",
): void {
  const isLocal = runtime.profile.home !== undefined;
  // Many file systems ignore case.
  const folded = bucket.toLowerCase();
  if (folded === runtime.buckets.work || (isLocal && PRIVATE_IN_HOME.test(folded))) {
    throw new Refusal("forbidden", `gs://${bucket} is private to evalweir; use another bucket`);
  }
  const allowed = [...own, ...variable(runtime.settings.env, allowList)];
  if (!isLocal && !allowed.includes(bucket)) {
    throw new Refusal(
      "forbidden",
      `this deployment does not allow gs://${bucket}; use gs://${own[0]}, or have it added to ${allowList}`,
    );
  }
}

function isFolder(name: string): boolean {
  return name === "" || name.endsWith("/");
}
