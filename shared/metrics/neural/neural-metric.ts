/** What the metrics on a prepared model share: options, loading, signatures and the best of several references. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { Refusal } from "../../util/errors.ts";
import { variable } from "../../util/variables.ts";
import type { AsyncMetric, MetricContext, NotApplicable, Services } from "../metric.ts";
import {
  type Manifest,
  MANIFEST_FILE,
  modelKindOf,
  type NeuralMetricName,
  parseManifest,
  weightsOf,
} from "./manifest.ts";
import type { LoadedModel, PreparedModel } from "./prepared-model.ts";

export const weightsOption = z
  .string()
  .optional()
  .describe("Refuse a prepared model unless it has these weights, as a signature names them.");

const language = z
  .string()
  .optional()
  .describe("Accepted as in Vertex AI; the model is not told the language.");

export const languageOptions = { source_language: language, target_language: language };

interface NeuralMetricDefinition extends Pick<AsyncMetric, "inputs" | "range" | "signature"> {
  metric: NeuralMetricName;
  /** The name of the prepared model. */
  model: string;
  /** The weights that it must have, if the spec says. */
  weights: string | undefined;
  better?: "lower";
  measure(
    texts: Texts,
    model: LoadedModel,
    signal: AbortSignal,
  ): Promise<{ score: number; truncated: boolean }>;
}

export function neuralMetric(definition: NeuralMetricDefinition, { env }: MetricContext): AsyncMetric {
  const { metric, model: name, inputs, range, better } = definition;
  const named = modelKindOf(name).metric;
  if (named !== metric)
    throw new Refusal("bad_spec", `${name} names a model for ${named}, not for ${metric}.`);
  const models = variable(env, "EVALWEIR_MODELS");
  const weights = definition.weights ?? weightsInFolder(models, name);
  let loading: Promise<{ manifest: Manifest; model: LoadedModel }> | undefined;

  async function find(services: Pick<Services, "bucket">): Promise<PreparedModel> {
    const { findModel } = await import("./prepared-model.ts");
    return findModel({ metric, name, weights }, models, services);
  }

  /** Loads the model once, and keeps using it even if another is then prepared under its name. */
  function load(services: Services): NonNullable<typeof loading> {
    loading ??= find(services)
      .then(async (found) => ({ manifest: found.manifest, model: await found.load() }))
      .catch((error: unknown) => {
        loading = undefined;
        throw error;
      });
    return loading;
  }

  return {
    kind: "neural",
    inputs,
    range,
    better,
    // A bucket cannot be read synchronously, so the model's address stands in until the weights are pinned.
    signature: { ...definition.signature, weights: weights ?? `${models ?? ""}/${name}` },
    async check(services) {
      await find(services);
    },
    pin: async (services) => ({ weights: weightsOf((await find(services)).manifest) }),
    async score(row, services) {
      const variants = textsOf(row, inputs);
      if (!Array.isArray(variants)) return variants;
      const { manifest, model } = await load(services);
      const measured = await Promise.all(
        variants.map((texts) => definition.measure(texts, model, services.signal)),
      );
      const truncated = measured.some((each) => each.truncated);
      return {
        status: "scored",
        score: (better === "lower" ? Math.min : Math.max)(...measured.map(({ score }) => score)),
        details: { truncated },
        counts: [Number(truncated)],
        category: `${manifest.checkpoint} ${weightsOf(manifest)}`,
      };
    },
    summarize: ({ counts, categories }) => ({
      statistics: { truncated: counts[0] ?? 0, checkpoints: [...(categories?.keys() ?? [])] },
    }),
  };
}

function weightsInFolder(models: string | undefined, name: string): string | undefined {
  if (!models || models.startsWith("gs://")) return undefined;
  try {
    return weightsOf(parseManifest(readFileSync(join(models, name, MANIFEST_FILE))));
  } catch {
    // `check` says what is wrong with the model.
    return undefined;
  }
}

/** A row's texts, with one of its references. A column that the metric does not read is empty. */
export type Texts = Record<"source" | "response" | "reference", string>;

/**
 * The texts for each reference. A blank source or reference is not applicable, since its score would be
 * meaningless.
 */
export function textsOf(row: Row, inputs: readonly string[]): Texts[] | NotApplicable {
  const response = row.text("response");
  const source = inputs.includes("source") ? row.text("source") : undefined;
  const references = inputs.includes("reference")
    ? row.texts("reference").filter((text) => text.trim())
    : [""];
  if (source?.trim() === "") return { status: "not_applicable", reason: "the source is blank" };
  if (references.length === 0) return { status: "not_applicable", reason: "the reference is blank" };
  return references.map((reference) => ({ source: source ?? "", response, reference }));
}
