import { summaryText } from "./latest.ts";
import type { Pipeline } from "./pipeline.ts";
import { getRun, saveRun } from "./run-store.ts";
import { summarize } from "./run-summary.ts";
import { outputFolder, type Run } from "./run.ts";
import { newRun } from "./start.ts";

/** An evaluation that Vertex AI's SDK carried out row by row, and of which it tells only the summary. */
export interface LoggedRun {
  id: string;
  experiment: string | undefined;
  run: string | undefined;
  startedAt: number;
  metrics: Record<string, unknown>;
  parameters: Record<string, unknown>;
  hasFailed: boolean;
}

/** Lists it among the runs, with a `summary.json` and no table. A run that is resumed replaces its record. */
export async function recordLoggedRun(pipeline: Pipeline, logged: LoggedRun): Promise<void> {
  const { id, experiment, startedAt, parameters } = logged;
  // The SDK writes NaN as the text "NaN".
  const metrics: Record<string, number | null> = Object.fromEntries(
    Object.entries(logged.metrics).map(([key, value]) => [key, typeof value === "number" ? value : null]),
  );
  const run: Run = {
    ...newRun(pipeline, {
      id,
      origin: { folder: "runs" },
      dataset: ["(logged by the Vertex AI SDK)"],
      sources: [],
      uploadedAt: startedAt,
      spec: { experiment, run: logged.run },
    }),
    phase: "done",
    startedAt,
    finishedAt: pipeline.clock.now(),
    rows: metrics.row_count ?? 0,
    stop: logged.hasFailed
      ? { code: "client_failed", message: "the program ended with an error" }
      : undefined,
  };
  const bare = summarize(pipeline, run, undefined);
  const summary = {
    ...bare,
    summary_metrics: { ...bare.summary_metrics, ...metrics },
    metadata: { ...bare.metadata, parameters },
  };
  await pipeline
    .bucket(pipeline.buckets.results)
    .write(`${outputFolder(run)}summary.json`, summaryText(summary));
  await saveRun(pipeline.store, run, (await getRun(pipeline.store, id))?.version ?? null);
}
