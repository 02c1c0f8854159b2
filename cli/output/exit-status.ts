/** The command line's exit statuses, and which one a run ends with. */
import { isIncomplete, type Summary } from "../../shared/results/summary.ts";

export const EXIT = { done: 0, gateFailed: 1, nothingEvaluated: 2, incomplete: 3 } as const;

export function exitStatusOf(summary: Summary): number {
  const { run, gate, summary_metrics } = summary;
  if (run.status === "failed" && run.failed_rows === summary_metrics.row_count) return EXIT.nothingEvaluated;
  if (run.error) return EXIT.incomplete;
  if (gate?.error) return EXIT.nothingEvaluated;
  if (gate?.passed === false) return EXIT.gateFailed;
  return isIncomplete(summary) ? EXIT.incomplete : EXIT.done;
}
