import { Refusal } from "../errors.ts";
import { type Plan, planOf } from "../spec/plan.ts";
import type { Settings } from "../spec/settings.ts";
import { planCache } from "./plan-cache.ts";
import type { Run } from "./run.ts";

const MAX_CACHED = 16;
const cached = planCache(MAX_CACHED);

/** The run's plan in this process, which must score as the process that started the run would. */
export function planOfRun(run: Run, settings: Settings): Plan {
  const plan = cached(settings, run.id + JSON.stringify(run.spec), () => planOf(run.spec, settings));
  const changed = run.frozen?.metrics.find(({ signature }, i) => signature !== plan.metrics[i]?.signature);
  if (changed) {
    throw new Refusal(
      "metric_changed",
      `the metric ${changed.name} changed while the run lasted; run it again`,
    );
  }
  return plan;
}
