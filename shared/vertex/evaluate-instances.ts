/** Vertex AI's `evaluateInstances`: scores the rows of one request and answers with their results. */
import type { Row } from "../dataset/rows/row.ts";
import type { Outcome } from "../metrics/metric.ts";
import { type Billing, execute, type Limits } from "../scoring/execute.ts";
import { cachedPlan, type Plan, planOf } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { MAX_SPEC_BYTES } from "../spec/spec-file.ts";
import { MAX_METRICS, type MetricEntry } from "../spec/spec.ts";
import { errorOf, invalid, Unavailable, unimplemented } from "./errors.ts";
import { INPUTS } from "./inputs.ts";
import { entryOf, rubricGroupKeyOf } from "./metrics.ts";
import type { ProtoMessage } from "./proto-message.ts";
import { type MetricCells, metricResult, rpcStatusOf } from "./results.ts";
import { evaluationRow } from "./rows.ts";
import { withSession } from "./sessions.ts";

/** The limit for one request. Its instances are scored without a pause, while other requests wait. */
export const MAX_INSTANCES = 10_000;

const NO_CALLS: Billing = {
  account: "",
  generationScope: "",
  budget: { usd: 0, maxCalls: 0 },
  cache: { read: false, write: false },
};

export async function evaluateInstances(runtime: Runtime, body: ProtoMessage): Promise<object> {
  if (body.list("metrics").length > 0) return evaluateMetrics(runtime, body);
  if (body.list("metricSources").length > 0)
    throw unimplemented("evalweir keeps no registered metrics; send the metric itself in `metrics`");
  const name = body.oneOf("Input");
  const input = INPUTS.get(name);
  if (!input) throw unimplemented(`evalweir does not offer ${name.slice(0, 100)}Input`);

  const message = body.message(`${name}Input`);
  const entry = input.metric(message.message("metricSpec"), body.message("autoraterConfig"));
  const plan = planOfEntry(runtime, entry);
  const instances = input.isList ? instancesOf(message) : [message.message("instance")];
  const rows = instances.map((instance) => input.row(instance, entry));
  const results = (await scoreRows(runtime, plan, rows)).map((outcome, i) => {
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
async function evaluateMetrics(runtime: Runtime, body: ProtoMessage): Promise<object> {
  if (body.list("metrics").length > MAX_METRICS)
    throw invalid(`a request may have ${MAX_METRICS} metrics at most`);
  const instance = body.message("instance");
  const jobs = body.messages("metrics").map((metric) => {
    const entry = entryOf(metric, body.message("autoraterConfig"));
    if (entry.raw_output)
      throw unimplemented("raw output is offered for pointwiseMetricInput and pairwiseMetricInput");
    const row = withRubrics(evaluationRow(instance), instance, rubricGroupKeyOf(metric), entry.metric);
    return { metric, plan: planOfEntry(runtime, entry), row };
  });
  const metricResults = jobs.map(async ({ metric, plan, row }) => {
    const outcome = (await scoreRows(runtime, plan, [row]))[0]!;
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
  const details = outcome.details as MetricCells | undefined;
  return outcome.status === "scored"
    ? { ...details, score: outcome.score }
    : { ...details, reason: outcome.reason };
}

/** A client repeats its metrics for every row, so plans are cached. */
function planOfEntry(runtime: Runtime, entry: MetricEntry): Plan {
  if (JSON.stringify(entry).length > MAX_SPEC_BYTES)
    throw invalid(`a metric may have ${MAX_SPEC_BYTES / 1024} KB at most`);
  const spec = { metrics: [entry] };
  const plan = cachedPlan(runtime, "vertex", spec);
  // A neural metric's plan keeps the weights that it first found, and its model may have been prepared again since.
  return plan.kind === "neural" ? planOf(spec, runtime.settings) : plan;
}

/** Scores rows on a plan's one metric, without a run. */
function scoreRows(runtime: Runtime, plan: Plan, rows: Row[]): Promise<Outcome[]> {
  async function score(models: Limits["models"]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const add = (_: Row, [outcome]: Outcome[]): void => void outcomes.push(outcome!);
    const { stop } = await execute(runtime, plan, rows, { models }, { add });
    if (stop) throw stop;
    return outcomes;
  }
  if (plan.kind === "computed") return score(NO_CALLS);
  const { name, metric } = plan.metrics[0]!;
  const model = (metric.signature?.judge ?? metric.signature?.model ?? name) as string;
  return withSession(runtime, { model, isJudge: true }, score);
}
