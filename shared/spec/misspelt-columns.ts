/** Finds likely typos in column names, in the spec and in the dataset. */
import { distance } from "fastest-levenshtein";
import { STANDARD_COLUMNS } from "../dataset/rows/lookup.ts";
import { variablesOf } from "../dataset/rows/template.ts";
import type { Metric } from "../metrics/metric.ts";
import { Refusal } from "../util/errors.ts";
import { isCustom, inferenceTargets } from "./inference.ts";
import type { Spec } from "./spec.ts";

const OUR_COLUMNS = [...STANDARD_COLUMNS, "id", "messages", "rubrics"];

/** If `columns: { refrence: gold }` were ignored, the rows would be scored against the wrong column. */
export function refuseMisspeltColumns(spec: Spec, metrics: Metric[]): void {
  // The user's code may read any column.
  if (metrics.some(({ kind }) => kind === "custom") || inferenceTargets(spec).some(isCustom)) return;
  const mapped = Object.keys(spec.columns ?? {});
  const read = new Set([...OUR_COLUMNS, ...columnsNamedIn(spec, metrics)]);
  for (const name of mapped.filter((name) => !read.has(name))) {
    const typed = name === "prediction" ? "response" : name.toLowerCase();
    const meant = OUR_COLUMNS.find((ours) => isTypoOf(typed, ours));
    if (meant && !mapped.includes(meant)) {
      throw new Refusal("bad_spec", `columns: nothing reads "${name}" (did you mean "${meant}"?)`);
    }
  }
}

/** A hint for a dataset that has the columns `theirs` but lacks `ours`, if a likely mistake explains that. */
export function suggestColumnFix(ours: string, theirs: string[], { columns = {} }: Spec): string | undefined {
  const reversed = theirs.find((name) => columns[name] === ours);
  if (reversed) return `\`columns\` is the wrong way round: write \`columns: { ${ours}: ${reversed} }\``;
  const near = theirs.find((name) => name !== ours && isTypoOf(name.toLowerCase(), ours));
  return near && `if "${near}" is meant, rename it or write \`columns: { ${ours}: ${near} }\``;
}

function isTypoOf(typed: string, ours: string): boolean {
  return distance(typed, ours) <= Math.min(2, ours.length / 4);
}

function columnsNamedIn(spec: Spec, metrics: Metric[]): string[] {
  const { prompt_template, baseline_prompt_template, slice_by, gate, monitor } = spec;
  const templates = [prompt_template, baseline_prompt_template, ...metrics.map(({ template }) => template)];
  return [
    ...metrics.map(({ inputs }) => inputs),
    ...templates.map((template = "") => variablesOf(template).map(({ name }) => name)),
    slice_by,
    gate?.pair_by,
    gate?.group_by,
    monitor?.sample_by,
    monitor?.keep_columns,
  ].flatMap((names) => names ?? []);
}
