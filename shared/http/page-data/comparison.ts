/** The data of the comparison page. */
import { basename } from "node:path";
import type { ComparedMetric, Comparison } from "../../results/compare/comparison.ts";
import { describeRuns } from "../../results/compare/compare.ts";
import { withNames } from "../../results/compare/wording.ts";
import type { Summary } from "../../results/summary.ts";
import { requireRunCount } from "../../runs/compare.ts";
import type { Run } from "../../runs/run.ts";
import { isLogged } from "../../runs/triggers/logged-run.ts";
import { planOf } from "../../scoring/plan.ts";
import type { Evaluations } from "../../service/evaluations.ts";
import type { Settings } from "../../spec/settings.ts";
import { parseSpec } from "../../spec/spec.ts";
import { Refusal } from "../../util/errors.ts";
import type { ComparisonPage, MetricEstimate } from "../../web/page.ts";
import { estimatesIn } from "./run-lists.ts";

type Scale = Pick<ComparedMetric, "range" | "better">;

export async function comparisonPage(
  evaluations: Evaluations,
  references: string[],
): Promise<ComparisonPage> {
  requireRunCount(references);
  const runs = await Promise.all(references.map((reference) => evaluations.find(reference)));
  if (runs.some((run) => run && isLogged(run))) {
    const summaries = await Array.fromAsync(runs, async (run, i) =>
      run ? evaluations.summary(run) : (await evaluations.result(references[i]!)).summary,
    );
    return { kind: "comparison", comparison: fromSummaries(summaries, evaluations.runtime.settings) };
  }
  const names = runs.filter((run) => run !== undefined).map((run) => ({ id: run.id, name: nameOf(run) }));
  const comparison = await evaluations.compare(references).catch((error: unknown) => {
    throw error instanceof Refusal && error.code !== "usage"
      ? new Refusal(error.code, withNames(error.message, names))
      : error;
  });
  for (const run of comparison.runs) if (run.name === run.id) run.name = withNames(run.id, names);
  return { kind: "comparison", comparison };
}

function nameOf({ id, spec, dataset: [file] }: Run): string {
  return spec.run ?? (file ? `${basename(file)} (${id.slice(-6)})` : id);
}

/** Only the means: without rows nothing can be paired, so there is no candidate, verdict or rank. */
function fromSummaries(summaries: Summary[], settings: Settings): Comparison {
  const estimates = summaries.map(estimatesIn);
  const runs = describeRuns(summaries).map((run, i) => ({
    ...run,
    metrics: Object.fromEntries(
      estimates[i]!.map(({ name, mean, ci95, failed }) => [
        name,
        { mean, ci95, failed, scored: run.metrics[name]?.scored ?? run.rows },
      ]),
    ),
  }));
  const metrics = [...Map.groupBy(estimates.flat(), ({ name }) => name)].map(([name, all]) => {
    const ranking = runs.flatMap(({ id, metrics }, index) =>
      Object.hasOwn(metrics, name) ? { index, run: id, rank: null } : [],
    );
    return [name, { ...scaleOf(name, all, settings), ranking }] as const;
  });
  return {
    baseline: runs[0]!.id,
    runs,
    metrics: Object.fromEntries(metrics),
    paired_by: [],
    group_by: null,
    comparisons: 0,
    candidates: [],
  };
}

/** The SDK logs no scale. That of the metric with the same name is used, if the means lie on it. */
function scaleOf(name: string, estimates: MetricEstimate[], settings: Settings): Scale {
  const { range, better } = estimates.find((estimate) => estimate.range) ?? builtInScale(name, settings);
  const fits =
    range && estimates.every(({ mean }) => mean === null || (mean >= range[0] && mean <= range[1]));
  return { range: fits ? range : null, better };
}

function builtInScale(name: string, settings: Settings): Scale {
  try {
    const { range = null, better } = planOf(parseSpec({ metrics: [name] }), settings).metrics[0]!;
    return { range, better };
  } catch (error) {
    if (error instanceof Refusal) return { range: null, better: "higher" };
    throw error;
  }
}
