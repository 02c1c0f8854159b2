import type { Row } from "../../shared/dataset/rows/row.ts";
import type { ComputedMetric } from "../../shared/metrics/metric.ts";
import { planOf } from "../../shared/scoring/plan.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { parseSpec } from "../../shared/spec/spec.ts";
import { orFailure, RowFailure } from "../../shared/util/errors.ts";
import { createMetric, rate, scripted } from "../metrics/judge/harness.ts";

const orCode = async <T>(action: () => Promise<T>) => {
  const outcome = await orFailure(action);
  return outcome instanceof RowFailure ? outcome.code : outcome;
};

/** Gives a row's score on each of these computed metrics, or the code that it fails with. */
export function scorer(...metrics: string[]) {
  const plan = planOf(parseSpec({ metrics }, "the spec"), settingsOf({}));
  return (row: Row) =>
    Promise.all(plan.metrics.map(({ metric }) => orCode(async () => (metric as ComputedMetric).score(row))));
}

/** Gives the prompt that a judge is sent for a row, or the code that the row fails with. */
export function prompter(name: string, options = {}) {
  const metric = createMetric(name, options, { samples: 1 });
  return (row: Row) =>
    orCode(async () => {
      const { calls, services } = scripted(() => rate(1));
      await metric.score(row, services);
      return calls[0]!.prompt;
    });
}
