import { createReadStream, statSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { localDataset, withSpooled } from "../shared/backends/local/sources.ts";
import type { LocalService } from "../shared/backends/local/service.ts";
import { Refusal } from "../shared/errors.ts";
import { resumeOrStart } from "../shared/pipeline/resume.ts";
import type { Backend, ObjectInfo } from "../shared/ports.ts";
import { attend, type OutputOptions } from "./attend.ts";
import { withDeployment, withLocalService } from "./context.ts";
import { dryRun } from "./dry-run.ts";
import { localPath } from "./local-path.ts";
import { checkOut } from "./out-folder.ts";
import { collect, joinLists, specFor, type SpecOptions } from "./spec-options.ts";
import { tell } from "./terminal.ts";

export interface RunOptions extends SpecOptions, OutputOptions {
  dryRun?: boolean;
  cache: boolean;
}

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
      if (!datasets.some((dataset) => dataset.startsWith("gs://"))) {
        return withLocalService(command, (service) => run(service, datasets, options));
      }
      checkOut(options.out);
      const { runDeployed } = await import("./run-deployed.ts");
      return withDeployment(command, (deployment) => runDeployed(deployment, datasets, options));
    });
}

async function run(service: LocalService, datasets: string[], options: RunOptions): Promise<void> {
  const { pipeline } = service;
  const [first] = datasets as [string];
  const spec = await specFor(pipeline, isStream(first) ? "-" : first, options);
  await withSources(pipeline, datasets, async (sources) => {
    if (options.dryRun) return dryRun(pipeline, sources, spec, options);
    checkOut(
      options.out,
      sources.map(({ bucket, name }) => pipeline.bucket(bucket).uri(name)),
    );
    service.expect(sources.reduce((bytes, { size }) => bytes + size, 0));
    const dataset = datasets.some(isStream) ? datasets : undefined;
    const { run, resumed } = await resumeOrStart(pipeline, {
      sources,
      spec,
      useCache: options.cache,
      dataset,
    });
    if (resumed) tell(`Resuming run ${run.id}`);
    await attend(service, run.id, options);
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
  return withSpooled(backend, name, stream, (file) => use([file]));
}

function isStream(path: string): boolean {
  if (path === "-" || path === "/dev/stdin") return true;
  return statSync(path, { throwIfNoEntry: false })?.isFIFO() ?? false;
}
