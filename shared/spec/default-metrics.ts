/** Chooses metrics from the dataset's columns, for a spec that lists none. */
import type { Row } from "../dataset/rows/row.ts";
import { looksLikeToolCalls } from "../metrics/tools/read-calls.ts";
import type { MetricEntry } from "./spec.ts";

const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
const TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const TRAJECTORY = [
  "trajectory_exact_match",
  "trajectory_in_order_match",
  "trajectory_any_order_match",
  "trajectory_precision",
  "trajectory_recall",
];

/** Looks at the first rows, and chooses only metrics that call no model. */
export function defaultMetrics(rows: Row[]): MetricEntry[] {
  const has = (column: string): boolean => rows.some((row) => row.has(column));
  const references = rows
    .filter((row) => row.has("reference"))
    .map((row) => row.failureIn("reference") ?? row.get("reference"));
  const names: string[] = [];
  if (references.filter(looksLikeToolCalls).length > references.length / 2) names.push(...TOOLS);
  else if (references.length > 0) names.push(...TEXT, ...(has("source") ? ["chrf"] : []));
  if (has("reference_trajectory")) names.push(...TRAJECTORY);
  return names.map((metric) => ({ metric }));
}
