/** Checks a spec against the first rows of its dataset and against the deployment's limits. */
import { requireRowLayout } from "../dataset/formats/layout.ts";
import type { Row } from "../dataset/rows/row.ts";
import { unpriced } from "../models/budget/budget.ts";
import { priceOf } from "../models/budget/prices.ts";
import type { PlannedCall } from "../models/model.ts";
import { checkModel, type Allowance } from "../models/settings.ts";
import { defaultMetrics, suitedJudges } from "../spec/default-metrics.ts";
import { isOwnModel } from "../spec/inference.ts";
import { growsUntilGate } from "../spec/sample.ts";
import type { Settings } from "../spec/settings.ts";
import { DEFAULT_BUDGET_USD, DEFAULT_MAX_CALLS, type Spec } from "../spec/spec.ts";
import { Refusal, unlessFailed } from "../util/errors.ts";
import { caseColumnOf } from "./case-key.ts";
import { checkColumns } from "./check-columns.ts";
import { adviceFor, columnNames, largeDocumentAdvice } from "./column-advice.ts";
import { type Plan, planOf } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

/** Makes the plan for a dataset, or refuses it. Metrics and `group_by` follow from the columns if the spec has none. */
export function planFor(runtime: Runtime, given: Spec, firstRows: Row[]): Plan {
  if (growsUntilGate(given.sample) && !given.gate)
    throw new Refusal("bad_spec", "`sample: { until: gate }` needs a `gate`");
  // A dataset that is one row of lists is usually a mistake, but a custom metric may expect it.
  if (runtime.settings.customMetrics.length === 0) requireRowLayout(firstRows);
  const rows = readable(firstRows);
  const metrics = given.metrics?.length ? given.metrics : defaultMetrics(rows);
  if (metrics.length === 0) {
    const missing = ["reference", "response"].filter((column) => !rows.some((row) => row.has(column)));
    const advice = adviceFor(given.model ? ["reference"] : missing, rows, given);
    const judges = suitedJudges(rows).join(", ");
    const example = judges && `, such as \`metrics: [${judges}]\` for a judge`;
    throw new Refusal(
      "no_metrics",
      `no metric is named, and none follows from the columns (${columnNames(rows)}); name the metrics${example}, or ${advice}`,
    );
  }
  const caseColumn = given.group_by === undefined && given.trials === undefined && caseColumnOf(rows);
  const spec = { ...given, metrics, ...(caseColumn && { group_by: caseColumn }) };
  const plan = planOf(withSlicedColumns(spec, rows), runtime.settings);
  checkColumns(plan, rows);
  return plan;
}

/** Maps a sliced column that has a metric's name to itself, or the rows that lack it would be sliced by their score. */
function withSlicedColumns(spec: Spec, rows: Row[]): Spec {
  const mappings = (spec.metrics ?? [])
    .map(({ metric, name = metric }) => name)
    .filter((name) => spec.slice_by?.includes(name) && rows.some((row) => row.has(name)))
    .map((name) => [name, name] as const);
  return mappings.length > 0
    ? { ...spec, columns: { ...Object.fromEntries(mappings), ...spec.columns } }
    : spec;
}

/** Refuses a plan that this deployment cannot, or may not, carry out. */
export async function checkRunnable(runtime: Runtime, plan: Plan, rows: Row[]): Promise<void> {
  const { models } = runtime.settings;
  checkBudget(plan.spec, runtime.settings);
  if (plan.kind === "computed") return;
  for (const model of modelsOf(plan, rows)) checkModel(models, model);
  for (const { metric } of plan.metrics) {
    if (metric.kind !== "computed") await metric.check?.(runtime);
  }
}

export function checkBudget({ budget_usd = 0 }: Spec, { models: { maxBudgetUsd } }: Settings): void {
  if (budget_usd <= maxBudgetUsd) return;
  throw new Refusal(
    "bad_spec",
    `budget_usd is above the highest that this deployment allows, ${maxBudgetUsd} (EVALWEIR_MAX_BUDGET_USD)`,
  );
}

/**
 * Refuses a `budget_usd` that a model of these plans would escape. The user's own is exempt beside a priced one.
 * Also refuses a `max_calls` that is the spec's only limit, if every call would escape it.
 * Returns true if only the costs that applications report can make the spec's limit hold.
 */
export function checkPrices(plans: Plan[], rows: Row[], { models }: Settings): true | undefined {
  const { budget_usd, max_calls } = plans[0]!.spec;
  if (budget_usd === undefined && max_calls === undefined) return undefined;
  const all = [...new Set(plans.flatMap((plan) => modelsOf(plan, rows)))].filter(
    (model) => !model.startsWith("endpoint:"),
  );
  const lacking = all.filter((model) => !priceOf(models, model));
  if (budget_usd === undefined) {
    if (all.length === 0 || lacking.length > 0) return undefined;
    throw new Refusal(
      "bad_spec",
      `max_calls limits only models with no known price, so it would not limit ${all.join(" or ")}; set budget_usd`,
    );
  }
  const hasNoPrice = all.length > 0 && lacking.length === all.length;
  const refused = lacking.find((model) => (hasNoPrice ? !model.startsWith("http:") : !isOwnModel({ model })));
  if (refused) throw unpriced(refused);
  return (hasNoPrice && max_calls === undefined) || undefined;
}

function modelsOf(plan: Plan, rows: Row[]): string[] {
  const called = rows.slice(0, 20).flatMap((row) => plannedCalls(plan, row).map(({ model }) => model));
  return [...new Set([...(plan.inference?.models ?? []), ...called])];
}

/** The model calls that a row will need, without those for steps that are sure to fail. */
export function plannedCalls(plan: Plan, row: Row): PlannedCall[] {
  const planners = [
    plan.inference,
    ...plan.metrics.map(({ metric }) => metric.kind !== "computed" && metric),
  ];
  return planners.flatMap((planner) => (planner && unlessFailed(() => planner.plannedCalls?.(row))) || []);
}

function readable(rows: Row[]): Row[] {
  if (rows.length === 0) throw new Refusal("empty_dataset", "the dataset has no rows");
  const good = rows.filter((row) => !row.failure);
  if (good.length > 0) return good;
  const { code, message } = rows[0]!.failure!;
  const advice = code === "row_too_large" ? largeDocumentAdvice(rows[0]!) : "";
  throw new Refusal("unreadable_dataset", `none of the first rows can be read: ${message}${advice}`);
}

/** The most money and calls that a spec may spend. */
export function budgetOf({ settings }: Runtime, spec: Spec): Allowance {
  return {
    usd: spec.budget_usd ?? Math.min(DEFAULT_BUDGET_USD, settings.models.maxBudgetUsd),
    maxCalls: spec.max_calls ?? DEFAULT_MAX_CALLS,
    needsPrices: spec.budget_usd !== undefined,
  };
}
