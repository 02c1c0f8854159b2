/** The judge of `evalweir compare --judge`, which chooses between two runs' responses. */
import type { PairJudge } from "../../shared/results/compare/judged.ts";
import { planOf } from "../../shared/scoring/plan.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { withTempFile } from "../../shared/service/local-files.ts";
import type { Spec } from "../../shared/spec/spec.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { revise, specFor, type SpecOptions } from "../options/spec.ts";
import { ProgressBar } from "../output/progress-bar.ts";

type JudgeOptions = Pick<SpecOptions, "spec" | "set">;

/** The judging is an ordinary run, so it is rate limited, cached, budgeted and resumable. */
export function judgeFor(evaluations: Evaluations, name: string, options: JudgeOptions): PairJudge {
  if (evaluations.project) {
    throw new Refusal("usage", "--judge runs on this machine; download both results, and name no project");
  }
  const { runtime } = evaluations;
  return {
    name,
    async run(jsonl, { summary }) {
      const spec = await judgeSpec(runtime, summary.run.spec, name, options);
      const bar = new ProgressBar();
      const { id, stop } = await withTempFile(runtime, "pairs.jsonl", jsonl, async (file) => {
        const dataset = [`run ${summary.run.id} against its baseline`];
        const { run } = await evaluations.resumeOrStart({ sources: [file], spec, useCache: true, dataset });
        return evaluations.wait(run.id, { onProgress: (progress) => bar.update(progress) });
      }).finally(() => bar.clear());
      if (stop) throw new Refusal(stop.code, `the judge's run ${id} stopped: ${stop.message}`);
      return evaluations.result(id);
    },
  };
}

async function judgeSpec(
  runtime: Runtime,
  candidate: Spec,
  name: string,
  options: JudgeOptions,
): Promise<Spec> {
  const overlay = { spec: options.spec, set: options.set, metrics: name };
  const { metrics, judge, budget_usd, max_calls, service_tier } = await (options.spec
    ? specFor(runtime, "-", overlay)
    : revise(candidate, overlay));
  const spec = { metrics, judge, budget_usd, max_calls, service_tier };
  const [planned, ...more] = planOf(spec, runtime.settings).metrics;
  const figures = planned?.metric.summarize?.({ scored: 0, counts: [], categories: null }).summary ?? {};
  if (more.length > 0 || !("candidate_model_win_rate" in figures)) {
    throw new Refusal(
      "usage",
      `--judge takes one pairwise metric, such as pairwise_coherence, and not ${name}`,
    );
  }
  return spec;
}
