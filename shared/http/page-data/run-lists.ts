/** The data of the lists of runs and of experiments. */
import pMap from "p-map";
import type { Figures, Summary } from "../../results/summary.ts";
import { folderOfRun, type Run, statusOf } from "../../runs/run.ts";
import type { RunFilter } from "../../runs/store.ts";
import { summarize } from "../../runs/summary.ts";
import type { Evaluations, RunList } from "../../service/evaluations.ts";
import { foldText } from "../../util/normalize.ts";
import type { ExperimentsPage, MetricEstimate, RunLine, RunsPage } from "../../web/page.ts";

const PAGE_SIZE = 50;
/** The store cannot search text or list distinct values, so one request reads at most this many runs. */
const RUNS_SEARCHED = 5000;
const RUNS_GROUPED = 500;
const RUNS_PER_READ = 250;
const LOGGED_SIGNATURE = "logged by the Vertex AI SDK";

export interface ListQuery {
  after?: string;
  search?: string;
}

export interface ListedRun {
  run: Run;
  summary: Summary;
  line: RunLine;
}

export async function runsPage(evaluations: Evaluations, query: ListQuery): Promise<RunsPage> {
  const { runtime } = evaluations;
  const { runs, older } = await listedRuns(evaluations, {}, query);
  const inbox = runtime.bucket(runtime.buckets.datasets).uri("");
  return { kind: "runs", runs: runs.map(({ line }) => line), older, search: query.search, inbox };
}

export async function experimentsPage(evaluations: Evaluations): Promise<ExperimentsPage> {
  const { runs, next } = await evaluations.list({}, RUNS_GROUPED);
  const named = [...Map.groupBy(runs, experimentOf)].flatMap(([name, own]) => (name ? { name, own } : []));
  const experiments = await pMap(
    named,
    async ({ name, own }) => ({ name, runs: own.length, latest: (await listed(evaluations, own[0]!)).line }),
    { concurrency: 16 },
  );
  return { kind: "experiments", experiments, among: next ? RUNS_GROUPED : undefined };
}

/** One page of runs, newest first. */
export async function listedRuns(
  evaluations: Evaluations,
  filter: RunFilter,
  { after, search }: ListQuery,
): Promise<{ runs: ListedRun[]; older?: string }> {
  const last = after ? await evaluations.get(after) : undefined;
  const { runs, next } = search?.trim()
    ? await searchRuns(evaluations, filter, search, last)
    : await evaluations.list(filter, PAGE_SIZE, last);
  return { runs: await pMap(runs, (run) => listed(evaluations, run), { concurrency: 16 }), older: next };
}

async function searchRuns(
  evaluations: Evaluations,
  filter: RunFilter,
  search: string,
  after: Run | undefined,
): Promise<RunList> {
  const words = foldText(search, true).split(/\s+/);
  const found: Run[] = [];
  for (let read = 0; read < RUNS_SEARCHED; read += RUNS_PER_READ) {
    const { runs, next } = await evaluations.list(filter, RUNS_PER_READ, after);
    for (const run of runs) {
      const text = foldText(searchText(run), true);
      if (!words.every((word) => text.includes(word))) continue;
      if (found.length === PAGE_SIZE) return { runs: found, next: found.at(-1)!.id };
      found.push(run);
    }
    if (!next) return { runs: found };
    after = runs.at(-1);
  }
  return { runs: found, next: after!.id };
}

function searchText(run: Run): string {
  const { id, spec, dataset, origin } = run;
  const labels = Object.entries(origin.labels ?? {}).map((label) => label.join("="));
  const names = [spec.run, spec.experiment, spec.model, origin.requestId];
  return [id, statusOf(run), ...names, ...dataset, ...labels].join("\n");
}

const experimentOf = ({ variants, spec }: Run): string | null => (!variants && spec.experiment) || null;

async function listed(evaluations: Evaluations, run: Run): Promise<ListedRun> {
  const { runtime } = evaluations;
  const { id, spec, rows, failedRows, startedAt } = run;
  const found = await (run.phase === "done"
    ? folderOfRun(runtime, run).readSummary()
    : evaluations.summary(run));
  const summary = found ?? summarize(runtime, run, undefined);
  const line: RunLine = {
    id,
    name: spec.run ?? null,
    experiment: experimentOf(run),
    dataset: run.dataset[0] ?? "",
    requestId: run.origin.requestId,
    status: statusOf(run),
    isGone: !found && rows > 0,
    progress: run.phase === "done" ? undefined : (summary.run.progress ?? 1),
    errorCode: run.stop?.code,
    rows,
    sampledFrom: run.sampledFrom,
    failedRows,
    startedAt,
    metrics: estimatesIn(summary),
  };
  return { run, summary, line };
}

/** Each metric's mean and interval in a run or a window. A run that Vertex AI's SDK logged has only the means. */
export function estimatesIn({ statistics, summary_metrics }: Figures): MetricEstimate[] {
  const logged = {
    ci95: null,
    failed: 0,
    signature: LOGGED_SIGNATURE,
    range: null,
    better: "higher",
  } as const;
  const described = Object.keys(statistics);
  const means = Object.keys(summary_metrics).flatMap((key) => /^(.+)\/mean$/.exec(key)?.[1] ?? []);
  return (described.length > 0 ? described : means).map((name) => {
    const { ci95, failed, signature, range, better } = described.length > 0 ? statistics[name]! : logged;
    return { name, mean: summary_metrics[`${name}/mean`] ?? null, ci95, failed, signature, range, better };
  });
}
