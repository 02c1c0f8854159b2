/** `evalweir run`: evaluates a dataset on this machine or, for `gs://` addresses, in a deployment. */
import { createReadStream, statSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import type { Backend } from "../../shared/ports/backend.ts";
import type { ObjectInfo } from "../../shared/ports/bucket.ts";
import { readableDataset } from "../../shared/runs/triggers/addresses.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { localDataset, withTempFile } from "../../shared/service/local-files.ts";
import { findSpec } from "../../shared/spec/spec-file.ts";
import type { Spec } from "../../shared/spec/spec.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withDeployment, withLocal } from "../options/global.ts";
import { collect, joinLists, specFor, specFrom, type SpecOptions } from "../options/spec.ts";
import { dryRun } from "../output/dry-run.ts";
import { followRun } from "../output/follow-run.ts";
import { checkOut, localPath } from "../output/out-folder.ts";
import { printMessage } from "../output/terminal.ts";

interface RunOptions extends SpecOptions {
  out?: string;
  json?: boolean;
  dryRun?: boolean;
  cache: boolean;
}

const isAddress = (dataset: string): boolean => dataset.startsWith("gs://");

export function addRunCommand(program: Command): void {
  program
    .command("run")
    .description("evaluate a dataset; the same command resumes an interrupted run")
    .argument(
      "<dataset...>",
      "files or a folder of shards that make one dataset, gs:// addresses, or - for standard input",
    )
    .option("--metrics <a,b>", "the metrics, in place of the spec's", joinLists)
    .option("--spec <file>", "default: NAME.evalweir.yaml beside the dataset, else the nearest evalweir.yaml")
    .option("--set <key=value>", "change one key of the spec, such as judge.samples=1", collect)
    .option("--out <dir>", "copy the result to this folder", localPath)
    .option("--experiment <name>", "the experiment that this run belongs to")
    .option("--run <name>", "this run's name within it")
    .option("--dry-run", "estimate calls, cost and time, and show one judge prompt")
    .option("--no-cache", "ask the judge again, even where an earlier run has")
    .action(async (datasets: string[], _: unknown, command: Command) => {
      const options = command.optsWithGlobals<RunOptions>();
      if (!datasets.some(isAddress)) {
        return withLocal(command, (evaluations) => runLocally(evaluations, datasets, options));
      }
      await checkOut(options.out);
      return withDeployment(command, (deployment) => runDeployed(deployment, datasets, options));
    });
}

async function runLocally(evaluations: Evaluations, datasets: string[], options: RunOptions): Promise<void> {
  const { runtime } = evaluations;
  const [first] = datasets as [string];
  const spec = await specFor(runtime, isStream(first) ? "-" : first, options);
  await withSources(runtime, datasets, async (sources) => {
    if (options.dryRun) return dryRun(runtime, sources, spec, options);
    await checkOut(
      options.out,
      sources.map(({ bucket, name }) => runtime.bucket(bucket).uri(name)),
    );
    const dataset = datasets.some(isStream) ? datasets : undefined;
    const { run, resumed } = await evaluations.resumeOrStart({
      sources,
      spec,
      useCache: options.cache,
      dataset,
    });
    if (resumed && run.phase !== "done") printMessage(`Resuming run ${run.id}`);
    await followRun(evaluations, run.id, options);
  });
}

async function withSources(
  backend: Backend,
  datasets: string[],
  use: (sources: ObjectInfo[]) => Promise<void>,
): Promise<void> {
  const [first] = datasets as [string];
  if (!datasets.some(isStream)) {
    return use((await Promise.all(datasets.map((path) => localDataset(backend, path)))).flat());
  }
  if (datasets.length > 1) throw new Refusal("usage", "standard input or a pipe must be the only dataset");
  const [name, stream] =
    first === "-" ? ["stdin", process.stdin] : [basename(first), createReadStream(first)];
  return withTempFile(backend, name, stream, (file) => use([file]));
}

function isStream(path: string): boolean {
  if (path === "-" || path === "/dev/stdin") return true;
  return statSync(path, { throwIfNoEntry: false })?.isFIFO() ?? false;
}

async function runDeployed(deployment: Evaluations, addresses: string[], options: RunOptions): Promise<void> {
  const { runtime } = deployment;
  if (!addresses.every(isAddress))
    throw new Refusal("usage", "a dataset is either all in gs:// or all on this machine");
  const files = (await Promise.all(addresses.map((address) => filesAt(runtime, address)))).flat();
  const spec = await deployedSpec(runtime, files[0]!, options);
  if (options.dryRun) return dryRun(runtime, files, spec, options);

  const { run, resumed } = await deployment.resumeOrStart(
    { sources: files, spec, useCache: options.cache },
    addresses,
  );
  const ended = followRun(deployment, run.id, options);
  // Printed only now, because `followRun` has just installed its handler for Ctrl-C.
  printMessage(`${resumed ? "Waiting again for" : "Waiting for"} run ${run.id}`);
  await ended;
}

/** Lists the files with the user's own access to any bucket. The deployment checks its allow list itself. */
function filesAt(runtime: Runtime, address: string): Promise<ObjectInfo[]> {
  const env = { EVALWEIR_READABLE_BUCKETS: address.split("/")[2] };
  return readableDataset({ ...runtime, settings: { ...runtime.settings, env } }, address);
}

async function deployedSpec(runtime: Runtime, dataset: ObjectInfo, options: RunOptions): Promise<Spec> {
  if (options.spec && !isAddress(options.spec)) return specFor(runtime, dataset.name, options);
  const file = options.spec
    ? (await filesAt(runtime, options.spec))[0]
    : await findSpec(runtime.bucket(dataset.bucket), dataset.name);
  return specFrom(runtime, file, options);
}
