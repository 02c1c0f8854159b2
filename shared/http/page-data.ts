/** Gathers the data that each web page shows. */
import pMap from "p-map";
import { monitorView } from "../monitors/view.ts";
import type { Figures } from "../results/summary.ts";
import { progressOf, type Run, statusOf } from "../runs/run.ts";
import type { RunFilter } from "../runs/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { Evaluations, type RunList } from "../service/evaluations.ts";
import { Refusal } from "../util/errors.ts";
import type {
  ExperimentPage,
  ExperimentRun,
  ExperimentsPage,
  MetricEstimate,
  MonitorPage,
  RunLine,
  RunsPage,
} from "../web/page.ts";

const PAGE_SIZE = 50;
/** The store cannot list distinct values, so experiments are gathered from the newest runs. */
const RUNS_SEARCHED = 500;

export async function runsPage(evaluations: Evaluations, after?: string): Promise<RunsPage> {
  const { runs, next: older } = await pageOfRuns(evaluations, {}, after);
  return { kind: "runs", runs: runs.map(lineOf), older };
}

export async function experimentsPage(evaluations: Evaluations): Promise<ExperimentsPage> {
  const lines = (await evaluations.list({}, RUNS_SEARCHED)).runs.map(lineOf);
  const experiments = [...Map.groupBy(lines, ({ experiment }) => experiment)].flatMap(([name, runs]) =>
    name === null ? [] : { name, runs: runs.length, latest: runs[0]! },
  );
  return {
    kind: "experiments",
    experiments,
    among: lines.length < RUNS_SEARCHED ? undefined : RUNS_SEARCHED,
  };
}

export async function experimentPage(
  evaluations: Evaluations,
  name: string,
  after?: string,
): Promise<ExperimentPage> {
  const { runs, next: older } = await pageOfRuns(evaluations, { experiment: name }, after);
  if (name === "" || runs.length === 0)
    throw new Refusal("not_found", `there is no run in an experiment ${JSON.stringify(name)}`);
  const describe = async (run: Run): Promise<ExperimentRun> => {
    const summary = await evaluations.summary(run);
    const { model, prompt_template: template } = run.spec;
    return {
      ...lineOf(run),
      model,
      template,
      gatePassed: summary.gate?.passed,
      metrics: estimatesIn(summary),
    };
  };
  return { kind: "experiment", name, runs: await pMap(runs, describe, { concurrency: 16 }), older };
}

async function pageOfRuns(
  evaluations: Evaluations,
  filter: RunFilter,
  after: string | undefined,
): Promise<RunList> {
  return evaluations.list(filter, PAGE_SIZE, after ? await evaluations.get(after) : undefined);
}

function lineOf(run: Run): RunLine {
  const { id, spec, rows, failedRows, startedAt } = run;
  return {
    id,
    name: spec.run ?? null,
    experiment: (!run.variants && spec.experiment) || null,
    dataset: run.dataset[0] ?? "",
    status: statusOf(run),
    progress: run.phase === "done" ? undefined : progressOf(run),
    errorCode: run.stop?.code,
    rows,
    sampledFrom: run.sampledFrom,
    failedRows,
    startedAt,
  };
}

export async function monitorPage(runtime: Runtime, name: string): Promise<MonitorPage> {
  const { windows, baselines, spec, ...view } = await monitorView(runtime, name);
  const thresholds = (spec?.monitor?.alerts ?? []).flatMap(({ metric, threshold }) =>
    metric === undefined || threshold === undefined
      ? []
      : { metric, label: "threshold" as const, value: threshold },
  );
  return {
    kind: "monitor",
    ...view,
    windows: windows.map((window) => {
      const { start, closed, events } = window;
      return { start, closed, events, metrics: estimatesIn(window) };
    }),
    levels: [
      ...baselines.map(({ metric, value }) => ({ metric, label: "baseline" as const, value })),
      ...thresholds,
    ],
  };
}

/** Each metric's mean and interval in a run or a window. */
function estimatesIn({ statistics, summary_metrics }: Figures): MetricEstimate[] {
  return Object.entries(statistics).map(([name, { ci95, failed, signature, range, better }]) => ({
    name,
    mean: summary_metrics[`${name}/mean`] ?? null,
    ci95,
    failed,
    signature,
    range,
    better,
  }));
}
