import { z } from "zod";
import type { MetricDefinition } from "../../shared/metrics/metric.ts";
import { Refusal } from "../../shared/util/errors.ts";

/** The metric `judged`, whose judge is down for its first `outage` calls and then scores 0. */
export function judgeWith(outage: number): MetricDefinition {
  async function score() {
    if (outage-- > 0) throw new Refusal("unreachable", "the judge is down");
    return 0;
  }
  const metric = { kind: "model", inputs: [], range: [0, 1], signature: {}, score } as const;
  return { name: "judged", description: "", options: z.strictObject({}), create: () => metric };
}
