import { Refusal, RowFailure } from "../../errors.ts";
import type { ComputedMetric } from "../../metrics/metric.ts";
import { type Plan, type PlannedMetric, planOf } from "../../spec/plan.ts";
import type { Settings } from "../../spec/settings.ts";
import type { Spec } from "../../spec/spec.ts";
import { planCache } from "../plan-cache.ts";

const MAX_CACHED = 64;
const cached = planCache(MAX_CACHED);

/**
 * For a spec that worked once, and so never refuses. If it no longer works, as when a redeploy has removed its
 * custom metric, the plan fails every event with that cause.
 */
export function planOfMonitor(spec: Spec, settings: Settings): Plan {
  return cached(settings, JSON.stringify(spec), () => {
    try {
      return planOf(spec, settings);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return failingPlan(spec, error);
    }
  });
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
