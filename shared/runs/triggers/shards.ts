/** Decides which files in a bucket or folder are dataset files. */
import { posix } from "node:path";
import type { Bucket, ObjectInfo } from "../../ports/bucket.ts";
import { ALL_RESULT_FILES, LABELS_FILE, RESULT_FILE, SUMMARY_FILE } from "../../results/files.ts";
import { isSpecName } from "../../spec/spec-file.ts";

export const TRIGGER = "_SUCCESS";

/** False of specs, folders, and hidden or temporary files. Any other file gets a result, even if it cannot be read. */
export function isData(name: string): boolean {
  return !isSpecName(name) && !name.endsWith("/") && !/(^|\/)(\.|_temporary\/)/.test(name);
}

/**
 * Files in an export that are not shards: notes, markers that start with `_`, and the progress folder of Vertex AI's
 * batch jobs, which repeats every row.
 */
const NO_SHARD = /(^|\/)(_|incremental_predictions\/|(readme|license)(\.\w+)?$)|\.(md|html|ya?ml|xml)$/i;

/** The files of a sharded export, in the order of their numbers, without notes or an earlier result. */
export async function shardsIn(bucket: Bucket, prefix: string): Promise<ObjectInfo[]> {
  const objects = await Array.fromAsync(bucket.list(prefix));
  const names = new Set(objects.map(({ name }) => name));
  const isResult = (name: string): boolean => {
    const file = posix.basename(name);
    const isWrittenByUs = [...ALL_RESULT_FILES, LABELS_FILE].includes(file) || /^\w+\.error\.txt$/.test(file);
    return (
      isWrittenByUs &&
      [RESULT_FILE, SUMMARY_FILE].every((mark) => names.has(name.slice(0, -file.length) + mark))
    );
  };
  const byNumber = new Intl.Collator("en", { numeric: true });
  return objects
    .filter(({ name }) => isData(name) && !NO_SHARD.test(name.slice(prefix.length)) && !isResult(name))
    .sort((a, b) => byNumber.compare(a.name, b.name));
}
