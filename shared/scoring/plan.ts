/** A plan is a spec whose metrics have been created and are ready to score rows. */
import type { Metric, MetricDefinition, MetricInfo } from "../metrics/metric.ts";
import { builtInMetrics } from "../metrics/registry.ts";
import { priceOf } from "../models/budget/prices.ts";
import { isOwnModel } from "../spec/inference.ts";
import { refuseMisspeltColumns } from "../spec/misspelt-columns.ts";
import type { Settings } from "../spec/settings.ts";
import type { MetricEntry, Spec } from "../spec/spec.ts";
import { Refusal } from "../util/errors.ts";
import { remembered } from "../util/process-state.ts";
import { didYouMean, validate } from "../util/validate.ts";
import { type Inference, planInference } from "./inference.ts";
import type { Runtime } from "./runtime.ts";

export interface PlannedMetric extends MetricInfo {
  metric: Metric;
}

export interface Plan {
  spec: Spec;
  metrics: PlannedMetric[];
  inference: Inference | undefined;
  /** The slowest kind of work in it, which decides how it is batched and where it runs. */
  kind: Metric["kind"];
}

const SLOWEST_FIRST = ["neural", "model", "custom"] as const;

export function planOf(spec: Spec, settings: Settings): Plan {
  // A run plans each of its variants instead.
  if (spec.matrix) throw new Refusal("bad_spec", "`matrix` applies only to a run; remove the key");
  const metrics = (spec.metrics ?? []).map((entry) => planMetric(entry, spec, settings));
  const repeated = metrics.find(({ name }, i) => metrics.findIndex((other) => other.name === name) !== i);
  if (repeated) {
    throw new Refusal("bad_spec", `two metrics are called "${repeated.name}"; give one of them a \`name\``);
  }
  if (spec.trials !== undefined && spec.model === undefined) {
    throw new Refusal(
      "bad_spec",
      "`trials` needs a `model` to answer again; for trials that the rows already hold, use `group_by`",
    );
  }
  const inference = planInference(spec);
  const kinds = new Set(metrics.map(({ metric }) => metric.kind));
  const asksJudge = metrics.some(
    ({ metric }) => metric.kind === "custom" && metric.plannedCalls !== undefined,
  );
  if (inference?.models.length || asksJudge) kinds.add("model");
  refuseMisspeltColumns(
    spec,
    metrics.map(({ metric }) => metric),
  );
  return { spec, metrics, inference, kind: SLOWEST_FIRST.find((kind) => kinds.has(kind)) ?? "computed" };
}

/** Custom metrics come first, so that adding a built-in metric of the same name does not replace one. */
export function knownMetrics(settings: Settings): MetricDefinition[] {
  return [...settings.customMetrics, ...builtInMetrics];
}

export function findMetric(name: string, settings: Settings): MetricDefinition {
  const known = knownMetrics(settings);
  const definition = known.find((candidate) => candidate.name === name);
  if (definition) return definition;
  const hint = didYouMean(
    name,
    known.map((candidate) => candidate.name),
  );
  throw new Refusal(
    "bad_spec",
    `unknown metric ${JSON.stringify(name)}${hint}; \`evalweir metrics\` lists them`,
  );
}

export function planMetric(entry: MetricEntry, spec: Spec, settings: Settings): PlannedMetric {
  const { metric: type, name = type, ...given } = entry;
  const definition = findMetric(type, settings);
  const { model } = spec;
  const metric = definition.create(validate(definition.options, given, `metric ${name}`), {
    name,
    judge: { ...spec.judge, model: spec.judge?.model ?? settings.models.judgeModel },
    mappedColumns: Object.keys(spec.columns ?? {}),
    env: settings.env,
    generator: model === undefined ? undefined : { model, isOwn: isOwnModel({ model }) },
    priceOf: (priced) => priceOf(settings.models, priced),
  });
  const signature = Object.entries({ metric: type, ...metric.signature })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}:${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("|");
  const { range, better = "higher", hasQuantiles } = metric;
  return { name, signature, range, better, hasQuantiles, module_hash: metric.moduleHash, metric };
}

/** Each user of the cache has its own, so that a flood of API requests cannot push out a run's plan. */
const MAX_CACHED_PLANS = { run: 16, monitor: 4096, vertex: 256 };
const planCaches = (): Map<string, Map<string, Plan>> => new Map();

/**
 * Caches a plan from batch to batch, with what its metrics have compiled and loaded. Plans with different `id`s
 * share nothing. A full cache is emptied.
 */
export function cachedPlan(runtime: Runtime, user: keyof typeof MAX_CACHED_PLANS, spec: Spec, id = ""): Plan {
  const cache = remembered(runtime.state.get(planCaches), user, () => new Map<string, Plan>());
  const key = id + JSON.stringify(spec);
  if (cache.size >= MAX_CACHED_PLANS[user] && !cache.has(key)) cache.clear();
  return remembered(cache, key, () => planOf(spec, runtime.settings));
}
