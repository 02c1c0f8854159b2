import type { Row } from "../dataset/rows/row.ts";
import type { Outcome } from "../metrics/metric.ts";
import { MAX_METRICS } from "../spec/spec.ts";
import { errorOf, invalid, Unavailable, unimplemented } from "./errors.ts";
import { INPUTS } from "./inputs.ts";
import type { InstanceScorer } from "./instance-scorer.ts";
import { entryOf, rubricGroupKeyOf } from "./metrics.ts";
import type { ProtoMessage } from "./proto-message.ts";
import { type MetricCells, metricResult, rpcStatusOf } from "./results.ts";
import { evaluationRow } from "./rows.ts";

/** They are scored in one go, while other requests wait. */
export const MAX_INSTANCES = 10_000;

export async function evaluateInstances(scorer: InstanceScorer, body: ProtoMessage): Promise<object> {
  if (body.list("metrics").length > 0) return evaluateMetrics(scorer, body);
  if (body.list("metricSources").length > 0)
    throw unimplemented("evalweir keeps no registered metrics; send the metric itself in `metrics`");
  const name = body.oneOf("Input");
  const input = INPUTS.get(name);
  if (!input) throw unimplemented(`evalweir does not offer ${name.slice(0, 100)}Input`);

  const message = body.message(`${name}Input`);
  const entry = input.metric(message.message("metricSpec"), body.message("autoraterConfig"));
  const plan = scorer.planOf(entry);
  const instances = input.isList ? instancesOf(message) : [message.message("instance")];
  const rows = instances.map((instance) => input.row(instance, entry));
  const results = (await scorer.score(plan, rows)).map((outcome, i) => {
    // These results have no place for an error, and some clients read a missing score as 0.
    if (outcome.status === "failed") throw errorOf(outcome, instances[i]!.path);
    return input.result(cellsOfOutcome(outcome));
  });
  return input.isList
    ? { [`${name}Results`]: { [`${name}MetricValues`]: results } }
    : { [`${name}Result`]: results[0] };
}

function instancesOf(input: ProtoMessage): ProtoMessage[] {
  const { length } = input.list("instances");
  if (length === 0 || length > MAX_INSTANCES)
    throw invalid(
      `${input.pathOf("instances")} must have 1 to ${MAX_INSTANCES} items; for more, use evaluateDataset`,
    );
  return input.messages("instances");
}

/** The `metrics` form: one instance, and for each metric a result or an error. */
async function evaluateMetrics(scorer: InstanceScorer, body: ProtoMessage): Promise<object> {
  if (body.list("metrics").length > MAX_METRICS)
    throw invalid(`a request may have ${MAX_METRICS} metrics at most`);
  const instance = body.message("instance");
  const jobs = body.messages("metrics").map((metric) => {
    const entry = entryOf(metric, body.message("autoraterConfig"));
    if (entry.raw_output)
      throw unimplemented("raw output is offered for pointwiseMetricInput and pairwiseMetricInput");
    const row = withRubrics(evaluationRow(instance), instance, rubricGroupKeyOf(metric), entry.metric);
    return { metric, plan: scorer.planOf(entry), row };
  });
  const metricResults = jobs.map(async ({ metric, plan, row }) => {
    const outcome = (await scorer.score(plan, [row]))[0]!;
    if (outcome.status !== "failed") return metricResult(cellsOfOutcome(outcome));
    const error = errorOf(outcome, metric.path);
    // The client retries only a whole request; the cache makes its other metrics free.
    if (error instanceof Unavailable) throw error;
    return { error: rpcStatusOf(error) };
  });
  return { metricResults: await Promise.all(metricResults) };
}

/** Fills the `rubrics` column from the group that the metric names or, for a checklist, from the only one. */
function withRubrics(row: Row, instance: ProtoMessage, key: string | undefined, metric: string): Row {
  const groups = new Map(instance.map("rubricGroups"));
  if (key === undefined && (metric !== "rubric" || groups.size === 0)) return row;
  const group = key === undefined && groups.size === 1 ? groups.values().next().value : groups.get(key ?? "");
  if (!group)
    throw invalid(`rubricGroupKey must name one of instance.rubricGroups (${[...groups.keys()].join(", ")})`);
  row.set(
    "rubrics",
    group
      .messages("rubrics")
      .map((rubric) => rubric.message("content").message("property").requireText("description")),
  );
  return row;
}

function cellsOfOutcome(outcome: Exclude<Outcome, { status: "failed" }>): MetricCells {
  return outcome.status === "scored"
    ? { ...outcome.details, score: outcome.score }
    : { ...outcome.details, reason: outcome.reason };
}
