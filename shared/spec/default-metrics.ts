/** Chooses metrics from the dataset's columns, for a spec that lists none. */
import { unpackCell } from "../dataset/rows/cell.ts";
import { isTraceRow } from "../dataset/rows/log.ts";
import type { Row } from "../dataset/rows/row.ts";
import { referenceNumber } from "../metrics/answers/final-number.ts";
import { lastBox } from "../metrics/answers/latex.ts";
import { RANKING_COLUMNS } from "../metrics/retrieval/ranking.ts";
import { retrievalMetrics } from "../metrics/retrieval/retrieval.ts";
import { firstCallMetrics } from "../metrics/tools/first-call.ts";
import { looksLikeToolCalls } from "../metrics/tools/read-calls.ts";
import { LATENCY } from "../metrics/usage/latency.ts";
import { unlessFailed } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import type { MetricEntry } from "./spec.ts";

const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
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
  const entries = has("reference")
    ? referenceMetrics(
        rows.filter((row) => row.has("reference")),
        has("source"),
      )
    : [];
  if (has("reference_trajectory")) entries.push(...named(TRAJECTORY));
  if (has("predicted_trajectory") && holdsRewards(rows))
    entries.push({ metric: "column", name: "reward", column: "reward" });
  if (RANKING_COLUMNS.every(has)) entries.push(...named(retrievalMetrics.map(({ name }) => name)));
  if (rows.some(isTraceRow) && has(LATENCY)) entries.push({ metric: "latency" });
  return entries;
}

/** Judges that suit the columns, to suggest when no metric follows from them. They cost money, so none is chosen. */
export function suitedJudges(rows: Row[]): string[] {
  const has = (column: string): boolean => rows.some((row) => row.has(column));
  const hasItems = (column: string): boolean =>
    rows.some((row) => [unlessFailed(() => row.get(column)) || []].flat().length > 0);
  if (hasItems("predicted_trajectory") && has("conversation")) return ["task_success", "tool_use_quality"];
  if (!has("response")) return [];
  if (has("context")) return has("prompt") ? ["faithfulness", "context_relevance"] : ["faithfulness"];
  if (!has("prompt")) return [];
  if (has("baseline_model_response")) return ["pairwise_instruction_following"];
  return hasItems("history") ? ["multi_turn_chat_quality"] : ["instruction_following"];
}

function referenceMetrics(rows: Row[], hasSource: boolean): MetricEntry[] {
  const references = rows.map((row) => row.failureIn("reference") ?? row.get("reference"));
  if (references.filter(looksLikeToolCalls).length > references.length / 2)
    return named(firstCallMetrics.map(({ name }) => name));
  const texts = rows
    .map((row) => unlessFailed(() => row.texts("reference")))
    .filter((list) => list !== undefined);
  const overlap = named(hasSource ? [...TEXT, "chrf"] : TEXT);
  const readable = references.filter((reference) => !(reference instanceof Error));
  if (readable.length > 0 && readable.every(holdsFields))
    return [{ metric: "json_match" }, ...(texts.length > 0 ? overlap : [])];

  // A reference of another kind would fail its row, so all of them must fit.
  const allAre = (fits: (text: string) => unknown): boolean => texts.length > 0 && texts.flat().every(fits);
  if (allAre(referenceNumber)) return [{ metric: "numeric_match" }, ...overlap];
  if (allAre((text) => /^[A-J]$/.test(text)) && texts.every((list) => list.length === 1))
    return [{ metric: "classification", extract: "choice" }, ...overlap];
  const boxed = rows.filter((row) => unlessFailed(() => lastBox(row.text("response"))));
  if (boxed.length > rows.length / 2)
    return [{ metric: "exact_match", name: "boxed_match", extract: "boxed" }, ...overlap];
  return overlap;
}

/** A list of texts is several references, so only a list with an object in it is one of fields. */
function holdsFields(reference: unknown): boolean {
  const value = unpackCell(reference, JSON.parse);
  return Array.isArray(value) ? value.some(isObject) : isObject(value);
}

/** A CSV file holds its numbers as text. */
function holdsRewards(rows: Row[]): boolean {
  const rewards = rows
    .filter((row) => row.has("reward"))
    .map((row) => unlessFailed(() => row.text("reward")));
  return rewards.some(Boolean) && rewards.every((reward) => Number.isFinite(Number(reward)));
}

function named(names: string[]): MetricEntry[] {
  return names.map((metric) => ({ metric }));
}
