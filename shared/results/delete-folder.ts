/** Deletes a folder of a bucket, with all that is in it. */
import { rm } from "node:fs/promises";
import pMap from "p-map";
import type { Backend } from "../ports/backend.ts";

/** `prefix` ends in "/". */
export async function deleteFolder(
  runtime: Backend & { profile: { home?: string } },
  bucketName: string,
  prefix: string,
): Promise<void> {
  const bucket = runtime.bucket(bucketName);
  // A local listing follows links, which may lead to the user's own files, and it hides the drafts that a kill left.
  if (runtime.profile.home !== undefined)
    return rm(bucket.uri(prefix.slice(0, -1)), { recursive: true, force: true });
  const objects = await Array.fromAsync(bucket.list(prefix));
  await pMap(objects, ({ name }) => bucket.delete(name), { concurrency: 32 });
}
