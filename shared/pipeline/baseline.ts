import { isoTime } from "../clock.ts";
import { ObjectNotFound } from "../ports.ts";
import { requireRows } from "../report/compare/align.ts";
import {
  type BaselineRules,
  checkAgainst,
  type Findings,
  gatedMetrics,
} from "../report/gate/baseline-checks.ts";
import type { Summary } from "../report/summary.ts";
import type { Plan } from "../spec/plan.ts";
import { addressOf, findBaseline } from "./find-baseline.ts";
import { openResult } from "./find-result.ts";
import type { Pipeline } from "./pipeline.ts";
import { requireRun } from "./run-store.ts";
import { type Run, workFolder } from "./run.ts";

const pinnedName = (run: Run): string => `${workFolder(run.id)}baseline.json`;

/**
 * Gives the run its own copy of the baseline, which neither a newer upload nor `--out` can change. Returns
 * the baseline's address, by which a retry finds the same one.
 */
export async function pinBaseline(pipeline: Pipeline, run: Run, plan: Plan): Promise<string> {
  const work = pipeline.bucket(pipeline.buckets.work);
  const uploadedAt = isoTime(run.uploadedAt);
  const isCandidate = ({ run: other }: Summary): boolean =>
    other.uploaded_at === uploadedAt && String(other.dataset) === String(run.dataset);
  // A retry from the command line is attended too, though its spec may have come from a bucket.
  const { attended } = (await requireRun(pipeline.store, run.family)).origin;
  const found = await findBaseline(pipeline, run.spec.gate!.baseline!, { local: attended, isCandidate });
  requireRows(found);
  const signatures = Object.fromEntries(plan.metrics.map((metric) => [metric.name, metric]));
  // Metrics that follow from the columns must not leave the gate because an upload lost a column.
  const required = run.spec.metrics?.length ? [] : Object.keys(found.summary.statistics);
  gatedMetrics([found.summary, { run, statistics: signatures }], rulesOf(run), required);

  if (!(await work.stat(pinnedName(run)))) await work.copy(found.file, pinnedName(run));
  return addressOf(pipeline, found);
}

export async function checkAgainstPinned(
  pipeline: Pipeline,
  run: Run,
  summary: Summary,
  parts: string[],
): Promise<Findings & { baseline: Summary }> {
  const work = pipeline.bucket(pipeline.buckets.work);
  const baseline = await openResult(work, pinnedName(run));
  // Another aggregator has finished and cleared up; the next delivery finds its summary.
  if (!baseline) throw new ObjectNotFound(`the baseline of run ${run.id} is gone`);
  async function* table(): AsyncGenerator<Uint8Array> {
    for (const part of parts) yield* work.read(part);
  }
  return {
    baseline: baseline.summary,
    ...(await checkAgainst([baseline, { summary, table }], rulesOf(run))),
  };
}

function rulesOf({ spec: { gate = {} } }: Run): BaselineRules {
  return { metrics: gate.metrics, pairBy: gate.pair_by, groupBy: gate.group_by, maxDrop: gate.max_drop };
}
