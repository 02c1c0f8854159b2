/** The library's public exports. */

// An old Node must get as far as this check, so the stages are imported only when a call needs them.
import "./node-version.ts";

export { Refusal, RowFailure } from "../util/errors.ts";
export type { CustomContext } from "../metrics/custom.ts";
export type { CustomModel } from "../models/settings.ts";
export type { Summary } from "../results/summary.ts";
export type { Comparison } from "../results/compare/comparison.ts";
export { CustomMetric } from "./custom-metric.ts";
export type { Dataset } from "./dataset.ts";
export { EvalTask } from "./eval-task.ts";
export { MetricPromptTemplateExamples, PairwiseMetric, PointwiseMetric } from "./judge-metrics.ts";
export { Comet, MetricX, Rouge, TrajectorySingleToolUse } from "./metrics.ts";
export type { EvalOptions, EvalTaskOptions, ModelFunction, Progress, TaskMetric } from "./options.ts";
export type { EvalResult, TableRow } from "./result.ts";
export {
  compare,
  type CompareOptions,
  type DeleteOptions,
  deleteRuns,
  type ExportOptions,
  exportResult,
} from "./stored-results.ts";
export { PairwiseMetricPromptTemplate, PointwiseMetricPromptTemplate } from "./templates.ts";
