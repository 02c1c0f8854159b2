/** `evalweir prepare`: converts a checkpoint into a model that the neural metrics can run. */
import type { Command } from "commander";
import { localEnv } from "../../shared/service/local-host.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { print, printJson } from "../output/terminal.ts";

interface Options {
  from?: string;
  to?: string;
  home: string;
  json?: boolean;
}

export function addPrepareCommand(program: Command): void {
  program
    .command("prepare")
    .description("convert a checkpoint for comet, metricx or local embeddings, and install what runs it")
    .argument(
      "<model>",
      "comet, metricx, or an embedding model such as all-MiniLM-L6-v2; add -int8 to quantize",
    )
    .option("--from <checkpoint>", "a folder or a name on Hugging Face (default: the published checkpoint)")
    .option("--to <folder>", "where models are kept (default: EVALWEIR_MODELS, else <home>/models)")
    .action(async (model: string, _: unknown, command: Command) => {
      const { from, to, home, json } = command.optsWithGlobals<Options>();
      const modelsFolder = to ?? localEnv({ ...process.env, EVALWEIR_HOME: home }).EVALWEIR_MODELS;
      if (modelsFolder.startsWith("gs://")) {
        const fix = `Prepare into a folder with --to, then upload the model's own folder to ${modelsFolder}.`;
        throw new Refusal("usage", `A model cannot be prepared in a bucket. ${fix}`);
      }
      const { prepareModel } = await import("../../shared/metrics/neural/prepare/prepare.ts");
      // A spec calls an embedding model `local:NAME`, so people will type that too.
      const name = model.replace(/^local:/, "");
      const prepared = await prepareModel({ name, from, modelsFolder, progress: console.error });
      const agreement = `its scores are within ${prepared.difference.toPrecision(2)} of the original's`;
      if (json) printJson(prepared);
      else print(`Prepared ${name} in ${prepared.folder}; ${agreement}.`);
    });
}
