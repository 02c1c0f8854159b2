import { createReadStream, statSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import type { Backend } from "../../shared/ports/backend.ts";
import type { ObjectInfo } from "../../shared/ports/bucket.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { localDataset, withTempFile } from "../../shared/service/local-files.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withDeployment, withLocal } from "../options/global.ts";
import { collect, joinLists, type RunOptions, specFor } from "../options/spec.ts";
import { dryRun } from "../output/dry-run.ts";
import { followRun } from "../output/follow-run.ts";
import { checkOut, localPath } from "../output/out-folder.ts";
import { printMessage } from "../output/terminal.ts";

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
        return withLocal(command, (evaluations) => run(evaluations, datasets, options));
      }
      checkOut(options.out);
      const { runDeployed } = await import("./run-deployed.ts");
      return withDeployment(command, (deployment) => runDeployed(deployment, datasets, options));
    });
}

async function run(evaluations: Evaluations, datasets: string[], options: RunOptions): Promise<void> {
  const { runtime } = evaluations;
  const [first] = datasets as [string];
  const spec = await specFor(runtime, isStream(first) ? "-" : first, options);
  await withSources(runtime, datasets, async (sources) => {
    if (options.dryRun) return dryRun(runtime, sources, spec, options);
    checkOut(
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
    if (resumed) printMessage(`Resuming run ${run.id}`);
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
