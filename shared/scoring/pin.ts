/** Pins what each metric would use now, such as a model's weights, so that a later change shows in its signature. */
import type { Spec } from "../spec/spec.ts";
import type { Plan } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

/** The plan's own spec if it has nothing to pin. */
export async function pinnedSpec(runtime: Runtime, { spec, metrics }: Plan): Promise<Spec> {
  if (!metrics.some(({ metric }) => "pin" in metric)) return spec;
  const entries = metrics.map(async ({ metric }, i) => ({
    ...spec.metrics![i]!,
    ...(metric.kind !== "computed" && (await metric.pin?.(runtime))),
  }));
  return { ...spec, metrics: await Promise.all(entries) };
}
