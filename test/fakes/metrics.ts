/** Metrics whose scores a test decides. */
import { z } from "zod";
import type { MetricDefinition } from "../../shared/metrics/metric.ts";
import { Refusal } from "../../shared/util/errors.ts";

/** A metric without options or inputs. `metric` has at least its `kind` and its `score`. */
export function fakeMetric(name: string, metric: object): MetricDefinition {
  const create = (): any => ({ inputs: [], signature: {}, ...metric });
  return { name, description: "", options: z.strictObject({}), create };
}

/** The metric `judged`, whose judge is down for its first `outage` calls and then scores 0. */
export function judgeWith(outage: number) {
  async function score() {
    if (outage-- > 0) throw new Refusal("unreachable", "the judge is down");
    return 0;
  }
  return fakeMetric("judged", { kind: "model", range: [0, 1], score });
}
