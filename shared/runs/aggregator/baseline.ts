/** Copies a gate's baseline when a run starts, and checks the run against that copy when it ends. */
import { ObjectNotFound } from "../../ports/bucket.ts";
import { requireRows } from "../../results/compare/align.ts";
import { type FoundResult, ResultFolder } from "../../results/folder.ts";
import {
  type BaselineRules,
  checkAgainst,
  fallsSince,
  type Findings,
  gatedMetrics,
} from "../../results/gate/baseline-checks.ts";
import type { Summary } from "../../results/summary.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { isoTime } from "../../util/clock.ts";
import { addressOf, findBaseline } from "../find-baseline.ts";
import { findResult } from "../find-result.ts";
import { type Run, workFolder } from "../run.ts";
import { requireRun } from "../store.ts";
import { pinSeriesStart, seriesStartOf } from "./series-start.ts";

const pinnedName = (run: Run): string => `${workFolder(run.id)}baseline.json`;

/**
 * Gives the run its own copy of the baseline, which neither a newer upload nor `--out` can change. Returns
 * the baseline's address, by which a retry finds the same one.
 */
export async function pinBaseline(runtime: Runtime, run: Run, plan: Plan): Promise<string> {
  const work = runtime.bucket(runtime.buckets.work);
  const uploadedAt = isoTime(run.uploadedAt);
  const isCandidate = ({ run: other }: Summary): boolean =>
    other.uploaded_at === uploadedAt && String(other.dataset) === String(run.dataset);
  // Only the first attempt says if local paths are allowed: a retry from the command line may have a spec from a
  // bucket.
  const first = await requireRun(runtime.store, run.family);
  const local = first.origin.attended;
  const reference = run.spec.gate!.baseline!;
  const named = await findResult(runtime, reference, { local });
  const found = await findBaseline(runtime, reference, named, isCandidate);
  requireRows(found);
  const signatures = Object.fromEntries(plan.metrics.map((metric) => [metric.name, metric]));
  // With default metrics, require all of the baseline's. Otherwise a lost column would silently drop one from the gate.
  const required = run.spec.metrics?.length ? [] : Object.keys(found.summary.statistics);
  gatedMetrics([found.summary, { run, statistics: signatures }], rulesOf(run), required);

  if (!(await work.stat(pinnedName(run)))) await work.copy(found.file, pinnedName(run));
  await pinSeriesStart(runtime, run, first, found, named.series !== undefined);
  return addressOf(runtime, found);
}

export async function pinnedBaseline(runtime: Runtime, run: Run): Promise<FoundResult> {
  const baseline = await new ResultFolder(runtime.bucket(runtime.buckets.work)).open(pinnedName(run));
  // Another aggregator has finished and deleted the copy. The next delivery finds its summary.
  if (!baseline) throw new ObjectNotFound(`the baseline of run ${run.id} is gone`);
  return baseline;
}

export async function checkAgainstPinned(
  runtime: Runtime,
  run: Run,
  summary: Summary,
  parts: string[],
): Promise<Findings & { baseline: Summary; seriesStart?: string }> {
  const work = runtime.bucket(runtime.buckets.work);
  const baseline = await pinnedBaseline(runtime, run);
  async function* table(): AsyncGenerator<Uint8Array> {
    for (const part of parts) yield* work.read(part);
  }
  const { checks, warning } = await checkAgainst([baseline, { summary, table }], rulesOf(run));
  const start = await seriesStartOf(runtime, run);
  const startId = start?.summary.run.id;
  const isSettled = startId === baseline.summary.run.id || checks.some(({ passed }) => !passed);
  const falls = start && (isSettled ? [] : await fallsSince([start, { summary, table }], rulesOf(run)));
  return {
    baseline: baseline.summary,
    checks: [...checks, ...(falls ?? [])],
    warning,
    seriesStart: falls && startId,
  };
}

function rulesOf({ spec: { gate = {} } }: Run): BaselineRules {
  return {
    metrics: gate.metrics,
    pairBy: gate.pair_by,
    groupBy: gate.group_by,
    tolerate: gate.tolerate,
    maxDrop: gate.max_drop,
  };
}
