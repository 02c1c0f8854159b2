/** Finds likely typos in the keys of a spec's `columns`. */
import { aliasesOf } from "../dataset/rows/aliases.ts";
import { STANDARD_COLUMNS } from "../dataset/rows/lookup.ts";
import { columnsLine } from "../dataset/rows/path.ts";
import { variablesOf } from "../dataset/rows/template.ts";
import type { Metric } from "../metrics/metric.ts";
import { RANKING_COLUMNS } from "../metrics/retrieval/ranking.ts";
import { Refusal } from "../util/errors.ts";
import { isOwnModel, inferenceTargets } from "./inference.ts";
import { isTypoOf } from "./likely-columns.ts";
import type { Spec } from "./spec.ts";

const OUR_COLUMNS = [...STANDARD_COLUMNS, "id", "messages", "rubrics", ...RANKING_COLUMNS];

/** If `columns: { refrence: gold }` were ignored, the rows would be scored against the wrong column. */
export function refuseMisspeltColumns(spec: Spec, metrics: Metric[]): void {
  // The user's code may read any column.
  const hasOwnMetric =
    metrics.some(({ kind }) => kind === "custom") || spec.metrics?.some(({ metric }) => metric === "http");
  if (hasOwnMetric || inferenceTargets(spec).some(isOwnModel)) return;
  const mapped = Object.keys(spec.columns ?? {});
  const read = new Set([...OUR_COLUMNS, ...columnsNamedIn(spec, metrics)]);
  for (const name of mapped.filter((name) => !read.has(name))) {
    const meant = OUR_COLUMNS.find((ours) => isTypoOf(name.toLowerCase(), ours) || isAliasOf(name, ours));
    if (!meant || mapped.includes(meant)) continue;
    const path = spec.columns![name]!;
    const hint = STANDARD_COLUMNS.includes(path)
      ? `; it may be the wrong way round: write ${columnsLine([[path, name]])}`
      : ` (did you mean "${meant}"?)`;
    throw new Refusal("bad_spec", `columns: nothing reads "${name}"${hint}`);
  }
}

/** Plain words are left alone, since they may be the variables of a template that this run does not use. */
function isAliasOf(name: string, ours: string): boolean {
  return aliasesOf(ours).includes(name) && !["input", "question", "answer"].includes(name);
}

function columnsNamedIn(spec: Spec, metrics: Metric[]): string[] {
  const { prompt_template, baseline_prompt_template, slice_by, group_by, gate, monitor } = spec;
  const templates = [prompt_template, baseline_prompt_template, ...metrics.map(({ template }) => template)];
  return [
    ...metrics.map(({ inputs }) => inputs),
    ...templates.map((template = "") => variablesOf(template).map(({ name }) => name)),
    slice_by,
    group_by,
    gate?.pair_by,
    gate?.group_by,
    monitor?.sample_by,
    monitor?.keep_columns,
  ].flatMap((names) => names ?? []);
}
