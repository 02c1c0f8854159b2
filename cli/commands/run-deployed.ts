import type { ObjectInfo } from "../../shared/ports/bucket.ts";
import { readableDataset } from "../../shared/runs/triggers/addresses.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { findSpec, readSpecFile } from "../../shared/spec/spec-file.ts";
import { parseSpec, type Spec } from "../../shared/spec/spec.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { revise, type RunOptions, specFor } from "../options/spec.ts";
import { dryRun } from "../output/dry-run.ts";
import { followRun } from "../output/follow-run.ts";
import { printMessage } from "../output/terminal.ts";

const isAddress = (dataset: string): boolean => dataset.startsWith("gs://");

export async function runDeployed(
  deployment: Evaluations,
  addresses: string[],
  options: RunOptions,
): Promise<void> {
  const { runtime } = deployment;
  if (!addresses.every(isAddress))
    throw new Refusal("usage", "a dataset is either all in gs:// or all on this machine");
  const files = (await Promise.all(addresses.map((address) => filesAt(runtime, address)))).flat();
  const spec = await specOf(runtime, files[0]!, options);
  if (options.dryRun) return dryRun(runtime, files, spec, options);

  const { run, resumed } = await deployment.resumeOrStart(
    { sources: files, spec, useCache: options.cache },
    addresses,
  );
  const ended = followRun(deployment, run.id, options);
  // Only now that Ctrl-C is answered with advice.
  printMessage(`${resumed ? "Waiting again for" : "Waiting for"} run ${run.id}`);
  await ended;
}

/** Here the user may look into any bucket. Whether the deployment reads it is for the deployment to say. */
function filesAt(runtime: Runtime, address: string): Promise<ObjectInfo[]> {
  const env = { EVALWEIR_READABLE_BUCKETS: address.split("/")[2] };
  return readableDataset({ ...runtime, settings: { ...runtime.settings, env } }, address);
}

async function specOf(runtime: Runtime, dataset: ObjectInfo, options: RunOptions): Promise<Spec> {
  if (options.spec && !isAddress(options.spec)) return specFor(runtime, dataset.name, options);
  const file = options.spec
    ? (await filesAt(runtime, options.spec))[0]
    : await findSpec(runtime.bucket(dataset.bucket), dataset.name);
  if (!file) return revise({}, options);
  const bucket = runtime.bucket(file.bucket);
  if (!options.spec) printMessage(`Using the spec ${bucket.uri(file.name)}`);
  return revise(parseSpec(await readSpecFile(bucket, file), bucket.uri(file.name)), options);
}
