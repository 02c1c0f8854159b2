/** The part of scoring live events that takes only CPU, in a form that can be given to another thread. */
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Outcome } from "../../metrics/metric.ts";
import { failedWith, isNotRun } from "../../scoring/outcomes.ts";
import { type Plan, planMetric } from "../../scoring/plan.ts";
import { type Isolation, RowScorer } from "../../scoring/row-scorer.ts";
import type { Settings } from "../../spec/settings.ts";
import type { Spec } from "../../spec/spec.ts";
import { RowFailure } from "../../util/errors.ts";
import { remembered } from "../../util/process-state.ts";
import { isUnavailable } from "../definition.ts";

const MAX_PLANS = 1024;

export interface ComputeTask {
  /** Has only the built-in computed metrics. */
  spec: Spec;
  /** The events, one on each line. */
  lines: string;
}

/** For each event, an outcome for each metric. */
export type Computed = Outcome[][];
export type Compute = (task: ComputeTask) => Promise<Computed>;

/** For each event, the outcomes that `compute` can give, at their places in the plan. */
export async function computeAhead(
  compute: Compute,
  { customMetrics }: Settings,
  { spec, metrics, inference }: Plan,
  lines: string[],
): Promise<(Outcome | undefined)[][]> {
  const isBuiltIn = (type: string): boolean => customMetrics.every(({ name }) => name !== type);
  const chosen = spec.metrics!.filter(
    (entry, i) =>
      metrics[i]!.metric.kind === "computed" && !isUnavailable(metrics[i]!) && isBuiltIn(entry.metric),
  );
  // A response that has yet to be generated cannot be scored ahead.
  if (inference || chosen.length === 0 || lines.length === 0) return [];
  const computed = await compute({ spec: { ...spec, metrics: chosen }, lines: lines.join("\n") });
  if (chosen.length === metrics.length) return computed;
  const places = spec.metrics!.map((entry) => chosen.indexOf(entry));
  return computed.map((outcomes) => places.map((place) => outcomes[place]));
}

/** The other thread's side of `Compute`. */
export function computer(settings: Settings): (task: ComputeTask, isolation?: Isolation) => Computed {
  const plans = new Map<string, Plan>();
  return ({ spec, lines }, isolation) => {
    if (plans.size > MAX_PLANS) plans.clear();
    const plan = remembered(plans, JSON.stringify(spec), (): Plan => {
      const metrics = spec.metrics!.map((entry) => planMetric(entry, spec, settings));
      return { spec, metrics, inference: undefined, kind: "computed" };
    });
    const computed: Computed = [];
    const scorer = new RowScorer(plan, { add: (_, outcomes) => void computed.push(outcomes) });
    for (const row of readRows(batchOfLines(Buffer.from(lines)), spec.columns)) {
      if (!isolation || scorer.admit(row, isolation)) scorer.finish(row);
    }
    const { stop } = scorer.ending;
    if (!stop) return computed;
    const refused = failedWith(new RowFailure(stop.code, stop.message));
    return computed.map((outcomes) => outcomes.map((outcome) => (isNotRun(outcome) ? refused : outcome)));
  };
}
