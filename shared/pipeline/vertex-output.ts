/** The files that Vertex AI's `evaluateDataset` writes, from a run's result. */
import { absentIfNotFound, readBytes } from "../objects.ts";
import { tableLines } from "../report/result-table.ts";
import type { Finished } from "./finished.ts";
import { summaryText } from "./latest.ts";
import type { Pipeline } from "./pipeline.ts";
import { outputFolder, type Run } from "./run.ts";
import { type Aggregation, choiceMode, figureOf } from "./vertex-aggregations.ts";
import { type Judged, pairwiseResult, pointwiseResult, scoreResult, rpcStatusOf } from "./vertex-results.ts";

const EVALUATIONS = "evaluation_results.jsonl";
const AGGREGATIONS = "aggregation_results.jsonl";

const RESULTS = {
  exactMatchMetricValue: scoreResult,
  bleuMetricValue: scoreResult,
  rougeMetricValue: scoreResult,
  pointwiseMetricResult: pointwiseResult,
  pairwiseMetricResult: pairwiseResult,
};

export interface VertexMetric {
  /** Ours. */
  name: string;
  key: keyof typeof RESULTS;
  aggregations: Aggregation[];
}

export interface VertexOrigin {
  /** `projects/P/locations/L`. */
  location: string;
  uris: string[];
  /** The run writes into a folder of its own below this. */
  output: { bucket: string; prefix: string };
  metrics: VertexMetric[];
}

export function outputDirectoryOf({ origin, id }: Run): string {
  const { bucket, prefix } = origin.vertex!.output;
  return `gs://${bucket}/${prefix}${id}`;
}

/** Writes them beside our result, and copies both to the caller's folder if that is another. */
export async function writeVertexOutput(pipeline: Pipeline, finished: Finished): Promise<void> {
  const { run, folder, summary, tableStart, totals } = finished;
  if (!run.origin.vertex || !totals) return;
  const { metrics, output } = run.origin.vertex;
  const results = pipeline.bucket(pipeline.buckets.results);
  const table = (): AsyncIterable<Uint8Array> => results.read(`${folder}result.json`, { start: tableStart });

  const scores = metrics.map((): number[] => []);
  async function* evaluations(): AsyncGenerator<string> {
    for await (const lines of tableLines({ summary, table }))
      yield lines.map((line) => jsonLine(evaluationOf(line, metrics, scores))).join("");
  }
  await results.write(folder + EVALUATIONS, evaluations());
  const aggregations = metrics.flatMap((metric, i) => aggregationsOf(metric, scores[i]!));
  await results.write(folder + AGGREGATIONS, aggregations.map(jsonLine).join(""));

  const directory = `${output.prefix}${run.id}/`;
  if (output.bucket === pipeline.buckets.results && directory === folder) return;
  const target = pipeline.bucket(output.bucket);
  for (const name of [EVALUATIONS, AGGREGATIONS, "result.json"])
    await target.copy((await results.stat(folder + name))!, directory + name);
  await target.write(`${directory}summary.json`, summaryText(summary));
}

/** Undefined once the result has been removed. */
export async function readAggregations(pipeline: Pipeline, run: Run): Promise<unknown[] | undefined> {
  const results = pipeline.bucket(pipeline.buckets.results);
  const bytes = await readBytes(results, outputFolder(run) + AGGREGATIONS).catch(absentIfNotFound);
  const lines = bytes?.toString().split("\n");
  return lines?.filter(Boolean).map((line): unknown => JSON.parse(line));
}

/** Also adds the row's scores to `scores`. */
function evaluationOf(line: string, metrics: VertexMetric[], scores: number[][]): object {
  const cells = JSON.parse(line) as Record<string, unknown>;
  const columns = Object.keys(cells);
  const evaluationResults = metrics.map(({ name, key }, i) => {
    const judged: Judged & Record<string, unknown> = {};
    for (const column of columns)
      if (column.startsWith(`${name}/`)) judged[column.slice(name.length + 1)] = cells[column];
    if (typeof judged.score === "number") scores[i]!.push(judged.score);
    if (judged.status !== "failed") return { [key]: RESULTS[key](judged) };
    return { error: rpcStatusOf({ code: judged.reason!.split(":")[0]!, message: judged.reason! }) };
  });
  // A line has the row's own cells and then its scores. Cutting its text keeps every digit of the cells.
  const firstScore = columns.find((column) => column.startsWith(`${metrics[0]!.name}/`));
  const own = line.slice(0, line.lastIndexOf(`${JSON.stringify(firstScore)}:`));
  return { jsonInstance: `${own.endsWith(",") ? own.slice(0, -1) : own}}`, evaluationResults };
}

function aggregationsOf({ key, aggregations }: VertexMetric, scores: number[]): object[] {
  const sorted = new Float64Array(scores).sort();
  return aggregations.map((aggregationMetric) => ({
    aggregationMetric,
    [key]:
      key === "pairwiseMetricResult"
        ? { pairwiseChoice: choiceMode(sorted) }
        : scoreResult({ score: figureOf(aggregationMetric, sorted) }),
  }));
}

function jsonLine(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
