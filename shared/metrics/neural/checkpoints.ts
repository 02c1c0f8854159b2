import type { Manifest } from "./manifest.ts";

const PUBLISHED = {
  comet: "Unbabel/wmt22-comet-da",
  metricx: "google/metricx-24-hybrid-large-v2p6",
};

interface ModelKind extends Pick<Manifest, "metric" | "precision"> {
  /** The name on Hugging Face; a variant such as `metricx-xl` has none until the user gives it. */
  checkpoint: string | undefined;
}

/** A model's name says what it is, so that the name in a spec is enough to prepare it. */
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
