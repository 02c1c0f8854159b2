import type { Plan } from "../spec/plan.ts";
import type { Settings } from "../spec/settings.ts";

type PlanCache = (settings: Settings, key: string, make: () => Plan) => Plan;

/** Keeps plans from batch to batch, with what they have compiled and loaded. When it is full, it starts afresh. */
export function planCache(size: number): PlanCache {
  const bySettings = new WeakMap<Settings, Map<string, Plan>>();
  return (settings, key, make) => {
    const plans = bySettings.get(settings) ?? new Map<string, Plan>();
    bySettings.set(settings, plans);
    if (!plans.has(key)) {
      if (plans.size >= size) plans.clear();
      plans.set(key, make());
    }
    return plans.get(key)!;
  };
}
