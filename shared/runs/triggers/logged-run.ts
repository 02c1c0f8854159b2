/** Records an evaluation that Vertex AI's SDK carried out row by row, and of which it sends only the summary. */
import type { Runtime } from "../../scoring/runtime.ts";
import { folderOfRun, type Run } from "../run.ts";
import { getRun, saveRun } from "../store.ts";
import { summarize } from "../summary.ts";
import { newRun } from "./start.ts";

const NO_DATASET = "(logged by the Vertex AI SDK)";

export const isLogged = ({ dataset }: Run): boolean => dataset[0] === NO_DATASET;

export interface LoggedRun {
  id: string;
  experiment: string | undefined;
  run: string | undefined;
  startedAt: number;
  metrics: Record<string, unknown>;
  parameters: Record<string, unknown>;
  hasFailed: boolean;
}

/** Stores it as a finished run with a `summary.json` and no table. Logging the same run again replaces it. */
export async function recordLoggedRun(runtime: Runtime, logged: LoggedRun): Promise<void> {
  const { id, experiment, startedAt, parameters } = logged;
  // The SDK writes NaN as the text "NaN".
  const metrics: Record<string, number | null> = Object.fromEntries(
    Object.entries(logged.metrics).map(([key, value]) => [key, typeof value === "number" ? value : null]),
  );
  const rows = metrics.row_count ?? 0;
  // It sends no count of failures, but a metric that failed on every row has no mean.
  const hasNoMean = Object.entries(metrics).some(([key, value]) => key.endsWith("/mean") && value === null);
  const run: Run = {
    ...newRun(runtime, {
      id,
      origin: { folder: "runs" },
      dataset: [NO_DATASET],
      sources: [],
      uploadedAt: startedAt,
      spec: { experiment, run: logged.run },
    }),
    phase: "done",
    startedAt,
    finishedAt: runtime.clock.now(),
    rows,
    failedRows: hasNoMean ? rows : 0,
    stop: logged.hasFailed
      ? { code: "client_failed", message: "the program ended with an error" }
      : undefined,
  };
  const bare = summarize(runtime, run, undefined);
  const summary = {
    ...bare,
    summary_metrics: { ...bare.summary_metrics, ...metrics },
    metadata: { ...bare.metadata, parameters },
  };
  await folderOfRun(runtime, run).writeSummary(summary);
  await saveRun(runtime.store, run, (await getRun(runtime.store, id))?.version ?? null);
}
