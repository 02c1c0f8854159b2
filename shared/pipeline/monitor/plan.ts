import { Refusal, RowFailure } from "../../errors.ts";
import type { ComputedMetric } from "../../metrics/metric.ts";
import { type Plan, type PlannedMetric, planOf } from "../../spec/plan.ts";
import type { Settings } from "../../spec/settings.ts";
import type { Spec } from "../../spec/spec.ts";

const MAX_CACHED = 64;
const plans = new WeakMap<Settings, Map<string, Plan>>();

/**
 * For a spec that worked once, and so never refuses. If it no longer works, as when a redeploy has removed its
 * custom metric, the plan fails every event with that cause.
 */
export function planOfMonitor(spec: Spec, settings: Settings): Plan {
  const known = plans.get(settings) ?? new Map<string, Plan>();
  plans.set(settings, known);
  const key = JSON.stringify(spec);
  if (!known.has(key)) {
    if (known.size >= MAX_CACHED) known.clear();
    try {
      known.set(key, planOf(spec, settings));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      known.set(key, failingPlan(spec, error));
    }
  }
  return known.get(key)!;
}

/** Its signatures are its own, so these events share no window or baseline with scored ones. */
function failingPlan(spec: Spec, { code, message }: Refusal): Plan {
  const metric: ComputedMetric = {
    kind: "computed",
    inputs: [],
    signature: {},
    score() {
      throw new RowFailure(code, message);
    },
  };
  const metrics = spec.metrics!.map(({ metric: type, name = type }): PlannedMetric => ({
    name,
    signature: `metric:${type}|unavailable`,
    better: "higher",
    metric,
  }));
  return { spec, metrics, inference: undefined, kind: "computed" };
}
