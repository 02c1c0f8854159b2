/** Turns what a metric returned or threw into the outcome of a row. */
import type { Failed, MetricInfo, Outcome, MetricResult } from "../metrics/metric.ts";
import { messageOf, RowFailure } from "../util/errors.ts";
import type { PlannedMetric } from "./plan.ts";

const MAX_REASON_LENGTH = 500;

export function notRun(cause: { code: string }): RowFailure {
  return new RowFailure("not_run", `the run stopped (${cause.code})`);
}

export function failedWith(error: unknown): Failed {
  const code = error instanceof RowFailure ? error.code : "metric_error";
  return { status: "failed", code, detail: messageOf(error).slice(0, MAX_REASON_LENGTH).toWellFormed() };
}

export function outcomeOf({ range }: PlannedMetric, verdict: MetricResult): Outcome {
  const outcome: Outcome = typeof verdict === "number" ? { status: "scored", score: verdict } : verdict;
  if (outcome.status !== "scored") return outcome;
  const { score } = outcome;
  if (!Number.isFinite(score))
    return { status: "failed", code: "not_a_number", detail: `the score is ${score}` };
  if (range && (score < range[0] || score > range[1])) {
    return {
      status: "failed",
      code: "out_of_range",
      detail: `${score} is outside ${range[0]} to ${range[1]}`,
    };
  }
  return outcome;
}

export function isNotRun(outcome: Outcome): boolean {
  return outcome.status === "failed" && outcome.code === "not_run";
}

export function failedOnAll(metrics: MetricInfo[], failure: RowFailure): Outcome[] {
  const failed = failedWith(failure);
  return metrics.map(() => failed);
}
