/** Shows a run's progress until it ends, and then its result. */
import type { Run } from "../../shared/runs/run.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { exitStatusOf } from "./exit-status.ts";
import { matrixText } from "./matrix-text.ts";
import { copyResult } from "./out-folder.ts";
import { ProgressBar } from "./progress-bar.ts";
import { summaryText } from "./summary-text.ts";
import { print, printJson, printMessage } from "./terminal.ts";

const INTERRUPTED = 130;

export interface OutputOptions {
  out?: string;
  json?: boolean;
}

export async function followRun(evaluations: Evaluations, id: string, options: OutputOptions): Promise<void> {
  const bar = new ProgressBar();
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  process.once("SIGINT", onInterrupt);
  try {
    const run = await evaluations.wait(id, {
      onProgress: (progress) => bar.update(progress),
      signal: interrupt.signal,
    });
    bar.clear();
    const out = options.out && (await copyResult(evaluations, run, options.out)) ? options.out : undefined;
    await showResult(evaluations, run, { ...options, out });
  } catch (error) {
    bar.clear();
    if (!interrupt.signal.aborted) throw error;
    printMessage(
      evaluations.project
        ? `The run goes on, and the same command waits again. To stop it: evalweir cancel ${id} --project ${evaluations.project}`
        : `Interrupted. The same command resumes run ${id}.`,
    );
    process.exitCode = INTERRUPTED;
  } finally {
    process.off("SIGINT", onInterrupt);
  }
}

/** Prints a finished run and sets the exit status. */
async function showResult(evaluations: Evaluations, run: Run, { out, json }: OutputOptions): Promise<void> {
  const summary = await evaluations.summary(run);
  const { error, output } = summary.run;
  const matrix = await evaluations.matrix(run);
  if (json) printJson(matrix ?? summary);
  else if (matrix) print(`${matrixText(summary, matrix)}\n\nResult: ${out ?? output}`);
  else if (run.frozen) print(`${summaryText(summary, run.firstReasons)}\n\nResult: ${out ?? output}`);
  if (error) printMessage(`error: ${error.message} (${error.code})`);
  process.exitCode = exitStatusOf(summary);
}
