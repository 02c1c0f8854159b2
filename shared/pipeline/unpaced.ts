import { isDeepStrictEqual } from "node:util";
import type { Spec } from "../spec/spec.ts";

/** A spec as JSON, without its budget and rates, which change no score. */
export function unpaced(spec: Spec): string {
  const rate = { rpm: undefined };
  const { judge, ...rest } = spec;
  return JSON.stringify({
    judge: { ...judge, ...rate },
    ...rest,
    ...rate,
    baseline_rpm: undefined,
    budget_usd: undefined,
    max_calls: undefined,
    metrics: spec.metrics?.map((entry) => ({ ...entry, ...rate })),
  });
}

export function differOnlyInPace(one: Spec, other: Spec): boolean {
  return isDeepStrictEqual(JSON.parse(unpaced(one)), JSON.parse(unpaced(other)));
}
