/** Finds a prepared model, checks it against the spec, and loads it. */
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { messageOf, Refusal } from "../../util/errors.ts";
import type { Services } from "../metric.ts";
import { batched, createEncoder, type Encode } from "./encoder.ts";
import {
  type Manifest,
  type NeuralMetricName,
  parseManifest,
  prepareArguments,
  weightsOf,
} from "./manifest.ts";
import { modelSource, type ModelSource } from "./model-source.ts";
import {
  loadOnnxRuntime,
  type OnnxRuntime,
  requireOnnxRuntime,
  type Session,
  type Tensor,
} from "./onnx-runtime.ts";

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

type Vectors = Record<"source" | "response" | "reference", Float32Array>;
type Estimate = (vectors: Vectors, signal: AbortSignal) => Promise<number>;

export interface LoadedModel {
  encode: Encode;
  /** COMET's head, which turns the vectors of a row into its score. */
  estimate?: Estimate;
}

const loaded = new Map<string, { files: string; model: Promise<LoadedModel> }>();

/** Loads a model once for the process, and again only if it was prepared anew or failed to load. */
function loadModel(source: ModelSource, manifest: Manifest): Promise<LoadedModel> {
  const files = JSON.stringify(manifest.files);
  const known = loaded.get(source.uri);
  if (known?.files === files) return known.model;
  const model = load(source, manifest);
  loaded.set(source.uri, { files, model });
  model.catch(() => loaded.delete(source.uri));
  return model;
}

async function load(source: ModelSource, manifest: Manifest): Promise<LoadedModel> {
  const onnx = loadOnnxRuntime(source.modelsFolder);
  // The runtime would count the host's cores, not those that a container is allowed.
  const options = { intraOpNumThreads: availableParallelism(), logSeverityLevel: 3 };

  return source.withFiles(manifest, async (folder) => {
    const open = (file: string): Promise<Session> =>
      onnx.InferenceSession.create(join(folder, file), options);
    try {
      const tokenizer = onnx.Tokenizer.fromFile(join(folder, "tokenizer.json"));
      const encode = createEncoder(onnx, tokenizer, await open("encoder.onnx"), manifest);
      if (manifest.metric !== "comet") return { encode };
      return { encode, estimate: createHead(onnx, await open("head.onnx")) };
    } catch (error) {
      const message = `The model in ${source.uri} cannot be loaded; prepare it again. ${messageOf(error)}`;
      throw new Refusal("model_damaged", message, { cause: error });
    }
  });
}

function createHead(onnx: OnnxRuntime, session: Session): Estimate {
  return batched(async (rows: Vectors[]) => {
    const width = rows[0]!.source.length;
    const stack = (column: keyof Vectors): Tensor => {
      const data = new Float32Array(rows.length * width);
      rows.forEach((row, i) => data.set(row[column], i * width));
      return new onnx.Tensor(data, [rows.length, width]);
    };
    const inputs = { source: stack("source"), response: stack("response"), reference: stack("reference") };
    return [...(await session.run(inputs)).output.data];
  });
}
