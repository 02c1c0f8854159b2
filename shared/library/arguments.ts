/** Turns the library's arguments into a spec, and into the settings that hold the caller's functions. */
import { z } from "zod";
import { withRateOf } from "../models/providers/custom.ts";
import type { CustomModel } from "../models/settings.ts";
import { localEnv } from "../service/local-host.ts";
import { type Settings, settingsOf } from "../spec/settings.ts";
import { type MetricEntry, parseSpec, type Spec } from "../spec/spec.ts";
import { Refusal } from "../util/errors.ts";
import { validate } from "../util/validate.ts";
import type { Env } from "../util/variables.ts";
import { CustomMetric } from "./custom-metric.ts";
import { PairwiseMetric } from "./judge-metrics.ts";
import { BuiltInMetric } from "./metrics.ts";
import type { EvalOptions, ModelFunction, TaskMetric } from "./options.ts";
import { snakeCased } from "./spelling.ts";

const rateOptions = z.object({
  evaluationServiceQps: z.number().positive().optional(),
  retryTimeout: z.number().positive().optional(),
});

type Arguments = Omit<EvalOptions, "cache" | "onProgress" | "signal">;

export function toSpecAndSettings(given: Arguments): { spec: Spec; settings: Settings } {
  const {
    metrics = [],
    model,
    baselineModel,
    matrix,
    experimentRun,
    metricColumnMapping,
    responseColumnName,
    baselineModelResponseColumnName,
    evaluationServiceQps,
    retryTimeout,
    home,
    env,
    ...specKeys
  } = given;
  validate(rateOptions, given, "EvalTask");
  if (!Array.isArray(metrics)) throw new Refusal("bad_spec", "EvalTask: `metrics` must be a list");

  const models: Record<string, CustomModel> = {};
  const nameOf = (role: string, chosen: EvalOptions["model"]): string | undefined => {
    if (typeof chosen !== "function") return chosen;
    models[role] = withRateOf(chosen, asCustomModel(chosen));
    return `custom:${role}`;
  };
  const variantModels = Array.isArray(matrix?.model) && {
    model: matrix.model.map((chosen, i) =>
      nameOf(`${i + 1}-${chosen instanceof Function && chosen.name ? chosen.name : "model"}`, chosen),
    ),
  };
  const columns = {
    ...metricColumnMapping,
    ...(responseColumnName && { response: responseColumnName }),
    ...(baselineModelResponseColumnName && { baseline_model_response: baselineModelResponseColumnName }),
  };
  const spec = snakeCased({
    ...specKeys,
    metrics: metrics.map(entryOf),
    model: nameOf("model", model),
    baselineModel: nameOf("baseline", baselineOf(metrics, baselineModel)),
    matrix: matrix && { ...snakeCased(matrix), ...variantModels },
    ...(experimentRun !== undefined && { run: experimentRun }),
    ...(Object.keys(columns).length > 0 && { columns }),
    ...(evaluationServiceQps && { judge: { ...specKeys.judge, rpm: evaluationServiceQps * 60 } }),
  });

  const variables: Env = {
    ...process.env,
    ...env,
    ...(home && { EVALWEIR_HOME: home }),
    ...(retryTimeout && { EVALWEIR_QUOTA_WAIT_SECONDS: String(retryTimeout) }),
    // A task passes its code as arguments. If this stayed set, worker threads would load a settings module instead.
    EVALWEIR_SETTINGS: undefined,
  };
  const custom = metrics.filter((metric) => metric instanceof CustomMetric);
  return {
    spec: parseSpec(spec, "EvalTask"),
    settings: settingsOf(localEnv(variables), { metrics: custom, models }),
  };
}

function entryOf(metric: TaskMetric): string | MetricEntry {
  if (metric instanceof CustomMetric) return metric.name;
  return metric instanceof BuiltInMetric ? metric.entry : metric;
}

function baselineOf(metrics: readonly TaskMetric[], ofTask: EvalOptions["model"]): EvalOptions["model"] {
  const ofMetrics = metrics.map((metric) =>
    metric instanceof PairwiseMetric ? metric.baselineModel : undefined,
  );
  const [baseline, other] = new Set([ofTask, ...ofMetrics].filter((model) => model !== undefined));
  if (other) throw new Refusal("bad_spec", "all pairwise metrics of a task must have the same baselineModel");
  return baseline;
}

function asCustomModel(model: ModelFunction): CustomModel {
  return (row, context) => {
    // Fail the row. Given an empty prompt, the function would return an answer that looks real.
    if (row.prompt == null)
      throw new Error("the row has no prompt; map a column to it, or give a promptTemplate");
    return model(context.messages.findLast(({ role }) => role === "user")!.text, { row, ...context });
  };
}
