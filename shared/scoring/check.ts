/** Checks a spec against the first rows of its dataset and against the deployment's limits. */
import { requireRowLayout } from "../dataset/formats/layout.ts";
import type { Row } from "../dataset/rows/row.ts";
import type { PlannedCall } from "../models/model.ts";
import { checkModel, type SessionOptions } from "../models/settings.ts";
import { defaultMetrics } from "../spec/default-metrics.ts";
import { suggestColumnFix } from "../spec/misspelt-columns.ts";
import type { Settings } from "../spec/settings.ts";
import { DEFAULT_BUDGET_USD, DEFAULT_MAX_CALLS, type Spec } from "../spec/spec.ts";
import { MAX_SLICES } from "../stats/totals.ts";
import { Refusal, unlessFailed } from "../util/errors.ts";
import { type Plan, planOf } from "./plan.ts";
import type { Runtime } from "./runtime.ts";
import { sliceValueOf } from "./totals-builder.ts";

/** Makes the plan for a dataset, or refuses it. If the spec names no metrics, they follow from the columns. */
export function planFor(runtime: Runtime, given: Spec, firstRows: Row[]): Plan {
  // A dataset that is one row of lists is usually a mistake, but a custom metric may expect it.
  if (runtime.settings.customMetrics.length === 0) requireRowLayout(firstRows);
  const rows = readable(firstRows);
  const metrics = given.metrics?.length ? given.metrics : defaultMetrics(rows);
  if (metrics.length === 0) {
    throw new Refusal(
      "no_metrics",
      `no metric is named, and none follows from the columns (${columnsOf(rows)}); ` +
        (suggestColumnFix("reference", namesIn(rows), given) ??
          "name the metrics, or map a column to `reference` with `columns: { reference: YOURS }`"),
    );
  }
  const plan = planOf({ ...given, metrics }, runtime.settings);
  checkColumns(plan, rows);
  refuseAmbiguous(plan, rows);
  return plan;
}

/** Refuses a plan that this deployment cannot, or may not, carry out. */
export async function checkRunnable(runtime: Runtime, plan: Plan, rows: Row[]): Promise<void> {
  const { models } = runtime.settings;
  checkBudget(plan.spec, runtime.settings);
  if (plan.kind === "computed") return;
  const called = rows.slice(0, 20).flatMap((row) => plannedCalls(plan, row).map(({ model }) => model));
  for (const model of new Set([...(plan.inference?.models ?? []), ...called])) checkModel(models, model);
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
  throw new Refusal("unreadable_dataset", `none of the first rows can be read: ${rows[0]!.failure!.message}`);
}

function checkColumns({ spec, metrics, inference }: Plan, rows: Row[]): void {
  const generated = inference?.generates ?? [];
  const present = (column: string): boolean => rows.some((row) => row.has(column));
  // A log that cannot be read fails its own row, and may well have no response.
  const answered = (column: string): boolean =>
    rows.some((row) => row.has(column) && row.failureIn(column)?.code !== "unknown_shape");
  const clash = generated.find((column) => column.endsWith("response") && answered(column));
  if (clash) {
    throw new Refusal(
      "bad_spec",
      `the rows already have a ${clash}; drop that column, or the model from the spec`,
    );
  }

  const needs = [
    ...(inference?.inputs ?? []).map((column) => ({ column, by: "the prompt", made: false })),
    ...metrics.flatMap(({ name, metric }) =>
      metric.inputs.map((column) => ({ column, by: name, made: generated.includes(column) })),
    ),
    ...(spec.slice_by ?? []).map((column) => ({ column, by: "slice_by", made: generated.includes(column) })),
  ];
  const unmet = needs.find(({ column, made }) => !made && !present(column));
  if (unmet) {
    const mapped = spec.columns?.[unmet.column];
    const fix = mapped
      ? `it is mapped to "${mapped}"`
      : (suggestColumnFix(unmet.column, namesIn(rows), spec) ??
        `map one with \`columns: { ${unmet.column}: YOURS }\``);
    throw new Refusal(
      "missing_column",
      `${unmet.by} needs the column ${unmet.column}, which the first rows lack (they have ${columnsOf(rows)}); ${fix}`,
    );
  }

  const isThere = (column: string): boolean => generated.includes(column) || present(column);
  for (const { name, metric } of metrics) {
    if (!metric.eitherInput || metric.eitherInput.some(isThere)) continue;
    throw new Refusal(
      "missing_column",
      `${name} needs the column ${metric.eitherInput.join(" or ")}, which the first rows lack (they have ${columnsOf(rows)}); map one under \`columns\``,
    );
  }

  const crowded = spec.slice_by?.find(
    (column) => new Set(rows.map((row) => sliceValueOf(row, column))).size > MAX_SLICES,
  );
  if (crowded)
    throw new Refusal("too_many_slices", `slice_by: ${crowded} has more than ${MAX_SLICES} values`);
}

/** Refuses a needed column whose header appears twice. That would fail every row. */
function refuseAmbiguous({ spec, metrics }: Plan, rows: Row[]): void {
  const read = [...metrics.flatMap(({ metric }) => metric.inputs), ...(spec.slice_by ?? [])];
  for (const column of new Set(read)) {
    const [first, ...others] = rows.filter((row) => row.has(column)).map((row) => row.failureIn(column));
    if (first?.code === "ambiguous_column" && others.every(Boolean)) {
      throw new Refusal(first.code, first.message);
    }
  }
}

function namesIn(rows: Row[]): string[] {
  return [...new Set(rows.flatMap((row) => Object.keys(row.cells)))];
}

function columnsOf(rows: Row[]): string {
  return (
    namesIn(rows)
      .slice(0, 20)
      .map((name) => JSON.stringify(name.slice(0, 60)))
      .join(", ") || "no columns"
  );
}

/** The most money and calls that a spec may spend. */
export function budgetOf({ settings }: Runtime, spec: Spec): SessionOptions["budget"] {
  return {
    usd: spec.budget_usd ?? Math.min(DEFAULT_BUDGET_USD, settings.models.maxBudgetUsd),
    maxCalls: spec.max_calls ?? DEFAULT_MAX_CALLS,
  };
}
