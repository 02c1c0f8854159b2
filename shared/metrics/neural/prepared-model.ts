import { Refusal } from "../../util/errors.ts";
import type { Services } from "../metric.ts";
import { prepareArguments } from "./checkpoints.ts";
import { type LoadedModel, loadModel } from "./load-model.ts";
import { type Manifest, type NeuralMetricName, parseManifest, weightsOf } from "./manifest.ts";
import { modelSource } from "./model-source.ts";
import { requireOnnxRuntime } from "./onnx-runtime.ts";

export interface PreparedModel {
  manifest: Manifest;
  load(): Promise<LoadedModel>;
}

interface Wanted {
  metric: NeuralMetricName;
  name: string;
  weights: string | undefined;
}

/** Finds a model and the runtime, without loading either, or refuses with the command that adds them. */
export async function findModel(
  { metric, name, weights }: Wanted,
  models: string | undefined,
  services: Pick<Services, "bucket">,
): Promise<PreparedModel> {
  const source = modelSource(models, name, services);
  const fix = `Run: ${source.command(prepareArguments(name))}`;
  const bytes = await source.readManifest();
  if (!bytes) throw new Refusal("model_missing", `There is no prepared model in ${source.uri}. ${fix}`);

  let manifest: Manifest;
  try {
    manifest = parseManifest(bytes);
  } catch (cause) {
    const message = `The model in ${source.uri} is damaged, or of another version of evalweir. ${fix}`;
    throw new Refusal("model_damaged", message, { cause });
  }
  if (manifest.metric !== metric) {
    throw new Refusal("bad_spec", `${source.uri} holds a model for ${manifest.metric}, not for ${metric}.`);
  }
  if (weights !== undefined && weights !== weightsOf(manifest)) {
    const message = `${source.uri} has the weights ${weightsOf(manifest)}, and this run asks for ${weights}.`;
    throw new Refusal("wrong_weights", `${message} Change the metric's \`weights\`, or start a new run.`);
  }
  requireOnnxRuntime(source.modelsFolder);
  return { manifest, load: () => loadModel(source, manifest) };
}
