/** Chooses the result that a gate compares against, so that a regression never becomes the next baseline. */
import { posix } from "node:path";
import pMap from "p-map";
import type { Bucket } from "../ports/bucket.ts";
import { RESULT_FILE } from "../results/files.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import { rankOf } from "../results/latest.ts";
import type { Summary } from "../results/summary.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { Refusal } from "../util/errors.ts";

/** How many earlier results behind a `latest.json` are searched. */
const MAX_EARLIER_RUNS = 200;

/**
 * `found` is the result that `reference` names. If that is a `latest.json`, the baseline is the newest upload in its
 * folder that finished and did not fail its gate. `isCandidate` is true of a run that is being gated, or of another
 * attempt at the same upload.
 */
export async function findBaseline(
  runtime: Runtime,
  reference: string,
  found: FoundResult,
  isCandidate: (summary: Summary) => boolean,
): Promise<FoundResult> {
  const refusal = (cause: string): Refusal =>
    new Refusal("not_comparable", `the gate's baseline ${JSON.stringify(reference)} ${cause}`);
  const counts = ({ summary }: FoundResult): boolean => !summary.run.error && !isCandidate(summary);
  const { run, gate } = found.summary;

  if (found.series === undefined) {
    if (isCandidate(found.summary)) throw refusal("is the very run that it is to check; name another");
    const ownBaseline = run.spec.gate?.baseline;
    if (failedItsGate(found) && (ownBaseline === reference || ownBaseline === addressOf(runtime, found))) {
      const earlier = gate?.baseline ?? "an earlier run";
      throw refusal(
        `was overwritten by run ${run.id}, which failed its gate; name ${earlier}, or ${run.id} to accept it`,
      );
    }
    return found;
  }

  if (counts(found) && !failedItsGate(found)) return found;
  const runs = (await newestFirst(runtime.bucket(found.file.bucket), found.series)).filter(counts);
  // Judge each upload by its last attempt. The first may have started before the spec with the gate arrived.
  const uploads = Map.groupBy(runs, ({ summary }) => summary.run.uploaded_at);
  const sound = Array.from(uploads.values(), ([last]) => last!).find((last) => !failedItsGate(last));
  if (sound) return sound;
  throw refusal("has no other run that finished and did not fail its gate; name a run by its id");
}

/** A reference to this exact result, so that a retry finds the same baseline. */
export function addressOf(runtime: Runtime, { file: { bucket, name } }: FoundResult): string {
  return bucket === runtime.buckets.results ? name : runtime.bucket(bucket).uri(name);
}

function failedItsGate({ summary }: FoundResult): boolean {
  return summary.gate?.passed === false;
}

async function newestFirst(bucket: Bucket, folder: string): Promise<FoundResult[]> {
  const files = (await Array.fromAsync(bucket.list(folder)))
    .filter(({ name }) => posix.matchesGlob(name.slice(folder.length), `*/${RESULT_FILE}`))
    .sort((a, b) => b.created - a.created)
    .slice(0, MAX_EARLIER_RUNS);
  const results = await pMap(files, ({ name }) => new ResultFolder(bucket).open(name), { concurrency: 16 });
  return results
    .filter((result) => result !== undefined)
    .sort((a, b) => (rankOf(a.summary.run) < rankOf(b.summary.run) ? 1 : -1));
}
