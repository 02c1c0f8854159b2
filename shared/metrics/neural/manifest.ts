/** A prepared model's name and its manifest, `model.json`. */
import { z } from "zod";

export const MANIFEST_FILE = "model.json";

/** A model's name. It cannot be a path, so a spec reaches only what the deployment has prepared. */
export const plainName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,99}$/,
    "must be the name given to `evalweir prepare` (letters, digits, . _ -), not a path or URL",
  );

/** What `evalweir prepare` records of a model, beside its files. */
const manifestSchema = z.object({
  format: z.literal(1),
  metric: z.enum(["comet", "metricx", "embedding_similarity"]),
  /** Where the weights came from, for people to read. */
  checkpoint: z.string(),
  /** A digest of the original parameters and tokenizer. */
  weights: z.string(),
  precision: z.enum(["float32", "int8"]),
  max_tokens: z.int().positive(),
  pad_id: z.int(),
  /** The SHA-256 of each file. */
  files: z.record(plainName, z.string()),
});

export type Manifest = z.output<typeof manifestSchema>;
export type NeuralMetricName = Manifest["metric"];

/** An id that is equal for two prepared models exactly if they give the same scores. */
export function weightsOf({ weights, precision }: Manifest): string {
  return `${weights}-${precision}`;
}

export function parseManifest(bytes: Buffer): Manifest {
  return manifestSchema.parse(JSON.parse(bytes.toString()));
}

const PUBLISHED = {
  comet: "Unbabel/wmt22-comet-da",
  metricx: "google/metricx-24-hybrid-large-v2p6",
};

interface ModelKind extends Pick<Manifest, "metric" | "precision"> {
  /** The name on Hugging Face; a variant such as `metricx-xl` has none until the user gives it. */
  checkpoint: string | undefined;
}

/** Derives the metric, precision and checkpoint from a model's name, so the name in a spec is enough to prepare it. */
export function modelKindOf(name: string): ModelKind {
  const base = name.replace(/-int8$/, "");
  const precision = base === name ? "float32" : "int8";
  const metric = (["comet", "metricx"] as const).find((start) => base.toLowerCase().startsWith(start));
  if (metric) return { metric, precision, checkpoint: base === metric ? PUBLISHED[metric] : undefined };
  return { metric: "embedding_similarity", precision, checkpoint: `sentence-transformers/${base}` };
}

export function prepareArguments(name: string): string {
  return modelKindOf(name).checkpoint ? name : `${name} --from FOLDER_OR_HF_NAME`;
}
