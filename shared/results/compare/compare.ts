/** Compares results with a baseline, metric by metric, over paired rows. */
import type { Settings } from "../../spec/settings.ts";
import {
  baselineChecks,
  refuseChangedMetrics,
  refuseUnusedLimits,
  type FallLimits,
} from "../gate/baseline-checks.ts";
import { finishedChecks, gateOf } from "../gate/gate.ts";
import { rowCountOf, type StoredResult } from "../rows.ts";
import type { Summary } from "../summary.ts";
import {
  align,
  type AlignOptions,
  commonMetrics,
  noCommonMetric,
  pairedMetricOf,
  requireRows,
  type SharedMetrics,
} from "./align.ts";
import type { Candidate, ComparedMetric, ComparedRun, Comparison, NotCompared } from "./comparison.ts";
import { CorpusCounts, corpusMetrics } from "./corpus.ts";
import { differencesOf } from "./differences.ts";
import { type PairJudge, judgePairs } from "./judged.ts";
import { both, type Pairing } from "./pairing.ts";
import { rankRuns } from "./ranking.ts";
import { mismatchWarning } from "./same-dataset.ts";

const AMOUNTS = ["cost", "latency"] as const;

export interface CompareOptions extends AlignOptions {
  /** Also decides whether each candidate may ship. */
  gate?: FallLimits;
  judge?: PairJudge;
}

/** Compares each later result with the first. */
export async function compareResults(
  results: StoredResult[],
  settings: Settings,
  options: CompareOptions = {},
): Promise<Comparison> {
  results.forEach(requireRows);
  const [baseline, ...others] = results.map(({ summary }) => summary) as [Summary, ...Summary[]];
  const shared = others.map((candidate) => sharedMetrics(baseline, candidate, options));
  const names = [...new Set(shared.flatMap(({ common }) => common))];
  const comparisons = shared.reduce((sum, { common }) => sum + common.length + (options.judge ? 1 : 0), 0);

  const aligned = await align(results, names, { ...options, withSlices: true });
  const candidates: Candidate[] = [];
  for (const [i, pairing] of aligned.pairings.entries()) {
    candidates.push(await compareOne(pairing, shared[i]!, comparisons, settings, options));
  }

  const compared = new Map(
    names
      .filter((name) => candidates.some(({ metrics }) => Object.hasOwn(metrics, name)))
      .map((name) => [name, baseline.statistics[name]!]),
  );
  const rankings = await rankRuns(aligned, candidates, compared);
  const metrics = new Map<string, ComparedMetric>(
    compared.entries().map(([name, { range, better, signature }]) => [
      name,
      {
        range,
        better,
        measures: AMOUNTS.find((kind) => signature === `metric:${kind}`),
        ranking: rankings.get(name)!,
      },
    ]),
  );
  if (options.judge) metrics.set(options.judge.name, { range: [0, 1], better: "higher", ranking: [] });
  return {
    baseline: baseline.run.id,
    runs: describeRuns([baseline, ...others]),
    metrics: Object.fromEntries(metrics),
    paired_by: aligned.rowKeys.columns,
    group_by: aligned.groupBy ?? null,
    comparisons,
    candidates,
    gate: options.gate && { passed: candidates.every(({ gate }) => gate!.passed) },
  };
}

function sharedMetrics(
  baseline: Summary,
  candidate: Summary,
  { metrics, judge, gate }: CompareOptions,
): SharedMetrics {
  const found = commonMetrics([baseline, candidate], metrics);
  // The judge's verdict on these two runs replaces any stored metric of that name, which compared other responses.
  const common = found.common.filter((name) => name !== judge?.name);
  const notCompared = found.notCompared.filter(({ metric }) => metric !== judge?.name);
  if (common.length === 0 && !judge) throw noCommonMetric([baseline, candidate], notCompared);
  if (gate) {
    refuseChangedMetrics(notCompared, metrics ?? Object.keys(baseline.statistics));
    refuseUnusedLimits(gate, judge ? [...common, judge.name] : common);
  }
  return { common, notCompared };
}

async function compareOne(
  pairing: Pairing,
  { common, notCompared }: SharedMetrics,
  comparisons: number,
  settings: Settings,
  { judge, gate }: CompareOptions,
): Promise<Candidate> {
  const summaries = both(pairing.tables, ({ result }) => result.summary);
  const stored = common.map((name) => pairedMetricOf(pairing, name));
  const judged = judge && (await judgePairs(pairing, judge));
  const pairedMetrics = judged ? [...stored, judged.metric] : stored;
  const corpus = new CorpusCounts(pairing, corpusMetrics(summaries[0], common, settings));
  const metrics = await differencesOf(pairing, pairedMetrics, corpus, comparisons);
  const verdict = judged && metrics.get(judge.name);
  if (verdict) verdict.judge_run = judged.run;

  const unscored = pairedMetrics
    .filter(({ name }) => !metrics.has(name))
    .map(({ name }): NotCompared => ({ metric: name, code: "no_scores", reason: "no pair has two scores" }));
  if (metrics.size === 0 && !gate) throw noCommonMetric(summaries, [...notCompared, ...unscored]);
  const [baseline, candidate] = both(pairing.tables, ({ result }) => rowCountOf(result) - pairing.paired);
  const gated = judged ? [...stored, judged.atWorst] : stored;
  const checks = gate && baselineChecks(pairing, gated, comparisons, gate);
  return {
    run: summaries[1].run.id,
    paired: pairing.paired,
    unpaired: { baseline, candidate },
    warning: mismatchWarning(pairing),
    metrics: Object.fromEntries(metrics),
    not_compared: [...notCompared, ...unscored],
    gate: checks && gateOf([...finishedChecks(summaries[1]), ...checks], summaries[0]),
  };
}

export function describeRuns(summaries: Summary[]): ComparedRun[] {
  const names = summaries.map(({ metadata, run }) => metadata.experiment_run ?? run.id);
  return summaries.map(({ metadata, run, statistics, summary_metrics }, i) => {
    const name = names[i]!;
    const means = Object.entries(statistics).map(
      ([metric, { ci95, scored, failed }]) =>
        [metric, { mean: summary_metrics[`${metric}/mean`] ?? null, ci95, scored, failed }] as const,
    );
    return {
      id: run.id,
      name: names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (${i + 1})`,
      experiment: metadata.experiment,
      model: run.spec.model ?? null,
      prompt_template: run.spec.prompt_template ?? null,
      status: run.status,
      rows: summary_metrics.row_count ?? 0,
      sample: run.sample,
      metrics: Object.fromEntries(means),
    };
  });
}
