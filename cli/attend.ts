import { awaitRun } from "../shared/backends/local/await-run.ts";
import { tidy } from "../shared/backends/local/tidy.ts";
import type { Pipeline } from "../shared/pipeline/pipeline.ts";
import { summaryOf } from "../shared/pipeline/run-summary.ts";
import type { Run } from "../shared/pipeline/run.ts";
import { isDeployment, type Service } from "./context.ts";
import { exitStatusOf } from "./exit-status.ts";
import { copyResult } from "./out-folder.ts";
import { ProgressBar } from "./progress-bar.ts";
import { summaryText } from "./summary-text.ts";
import { print, printJson, tell } from "./terminal.ts";

const INTERRUPTED = 130;

export interface OutputOptions {
  out?: string;
  json?: boolean;
}

/** Shows a run's progress until it ends, then its result. */
export async function attend(service: Service, id: string, options: OutputOptions): Promise<void> {
  const bar = new ProgressBar();
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  process.once("SIGINT", onInterrupt);
  try {
    const run = await awaitRun(service, id, {
      onProgress: (progress) => bar.update(progress),
      signal: interrupt.signal,
    });
    bar.clear();
    const out = options.out && (await copyResult(service, run, options.out)) ? options.out : undefined;
    await showResult(service.pipeline, run, { ...options, out });
    if (!isDeployment(service)) await tidy(service.pipeline);
  } catch (error) {
    bar.clear();
    if (!interrupt.signal.aborted) throw error;
    tell(
      isDeployment(service)
        ? `The run goes on, and the same command waits again. To stop it: evalweir cancel ${id} --project ${service.project}`
        : `Interrupted. The same command resumes run ${id}.`,
    );
    process.exitCode = INTERRUPTED;
  } finally {
    process.off("SIGINT", onInterrupt);
  }
}

/** Prints a finished run and sets the exit status. */
async function showResult(pipeline: Pipeline, run: Run, { out, json }: OutputOptions): Promise<void> {
  const summary = await summaryOf(pipeline, run);
  const { error, output } = summary.run;
  if (json) printJson(summary);
  else if (run.frozen) print(`${summaryText(summary, run.firstReasons)}\n\nResult: ${out ?? output}`);
  if (error) tell(`error: ${error.message} (${error.code})`);
  process.exitCode = exitStatusOf(summary);
}
