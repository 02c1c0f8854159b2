/** Runs the library's calls on the embedded backend, which is open only while a call lasts. */
import type { Summary } from "../results/summary.ts";
import type { Run } from "../runs/run.ts";
import { Evaluations, useLocal } from "../service/evaluations.ts";
import type { WaitOptions } from "../service/wait.ts";
import { Refusal } from "../util/errors.ts";
import { toSpecAndSettings } from "./arguments.ts";
import { withSources } from "./dataset.ts";
import type { EvalOptions, EvalTaskOptions } from "./options.ts";
import { type EvalResult, resultOf, resultOfMatrix } from "./result.ts";

export async function evaluate(options: EvalTaskOptions): Promise<EvalResult> {
  const { dataset, cache = true, onProgress, signal, ...given } = options;
  signal?.throwIfAborted();
  const { spec, settings } = toSpecAndSettings(given);
  return useLocal(settings, async (evaluations) => {
    const run = await withSources(
      evaluations.runtime,
      dataset,
      { signal, rows: spec.rows },
      async (sources, names) => {
        const { id } = await evaluations.start({ sources, spec, useCache: cache, dataset: names });
        return waitOrCancel(evaluations, id, {
          signal,
          onProgress: (progress) => onProgress?.({ runId: id, ...progress }),
        });
      },
    );
    const summary = await evaluations.summary(run);
    const matrix = await evaluations.matrix(run);
    if (run.stop && (matrix?.runs ?? [summary]).every(evaluatedNothing))
      throw new Refusal(run.stop.code, run.stop.message);
    return matrix ? resultOfMatrix(summary, matrix) : resultOf(summary);
  });
}

/** Opens a home without a spec, to work on the results that it holds. */
export function useHome<T>(
  { home, env }: Pick<EvalOptions, "home" | "env">,
  use: (evaluations: Evaluations) => Promise<T>,
): Promise<T> {
  return useLocal(toSpecAndSettings({ home, env }).settings, use);
}

async function waitOrCancel(evaluations: Evaluations, id: string, options: WaitOptions): Promise<Run> {
  try {
    return await evaluations.wait(id, options);
  } catch (error) {
    // Nobody resumes a task's run, so it is ended now, with a result that keeps what was scored.
    await evaluations.cancel(id);
    await evaluations.wait(id);
    throw error;
  }
}

/**
 * True if a stopped run has nothing to show. As on the command line, a rejected key counts even if computed metrics
 * were scored.
 */
function evaluatedNothing({ run, summary_metrics, statistics }: Summary): boolean {
  if (run.status === "failed") return run.failed_rows === summary_metrics.row_count;
  return Object.values(statistics).every(({ scored }) => scored === 0);
}
