/** Writes the files of Vertex AI's `evaluateDataset` from a run's result. */
import { RESULT_FILE } from "../results/files.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import { tableLines } from "../results/rows.ts";
import { folderOfRun, type Run } from "../runs/run.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { type Aggregation, choiceMode, figureOf } from "./aggregations.ts";
import { type MetricCells, pairwiseResult, pointwiseResult, rpcStatusOf, scoreResult } from "./results.ts";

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
  /** The metric's name in the result. */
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

/** Undefined for a run that is no operation of this API. */
export function vertexOriginOf(run: Run): VertexOrigin | undefined {
  return run.origin.vertex as VertexOrigin | undefined;
}

export function outputDirectoryOf(run: Run): string {
  const { bucket, prefix } = vertexOriginOf(run)!.output;
  return `gs://${bucket}/${prefix}${run.id}`;
}

/** Writes the files beside the result, and copies them with it to the caller's folder if that is another. */
export async function writeVertexOutput(runtime: Runtime, run: Run, result: FoundResult): Promise<void> {
  if (!run.totals) return;
  const { metrics, output } = vertexOriginOf(run)!;
  const folder = folderOfRun(runtime, run);
  const scores = metrics.map((): number[] => []);
  async function* evaluations(): AsyncGenerator<string> {
    for await (const lines of tableLines(result))
      yield lines.map((line) => jsonLine(evaluationOf(line, metrics, scores))).join("");
  }
  await folder.write(EVALUATIONS, evaluations());
  const aggregations = metrics.flatMap((metric, i) => aggregationsOf(metric, scores[i]!));
  await folder.write(AGGREGATIONS, aggregations.map(jsonLine).join(""));

  const target = new ResultFolder(runtime.bucket(output.bucket), `${output.prefix}${run.id}/`);
  if (target.uri === folder.uri) return;
  for (const name of [EVALUATIONS, AGGREGATIONS, RESULT_FILE])
    await target.bucket.copy((await folder.stat(name))!, target.prefix + name);
  await target.writeSummary(result.summary);
}

/** Undefined once the result has been removed. */
export async function readAggregations(runtime: Runtime, run: Run): Promise<unknown[] | undefined> {
  const bytes = await folderOfRun(runtime, run).read(AGGREGATIONS);
  const lines = bytes?.toString().split("\n");
  return lines?.filter(Boolean).map((line): unknown => JSON.parse(line));
}

/** Turns a line of the table into one of `evaluation_results.jsonl`, and adds its scores to `scores`. */
function evaluationOf(line: string, metrics: VertexMetric[], scores: number[][]): object {
  const cells = JSON.parse(line) as Record<string, unknown>;
  const columns = Object.keys(cells);
  const evaluationResults = metrics.map(({ name, key }, i) => {
    const metricCells: MetricCells & Record<string, unknown> = {};
    for (const column of columns)
      if (column.startsWith(`${name}/`)) metricCells[column.slice(name.length + 1)] = cells[column];
    if (typeof metricCells.score === "number") scores[i]!.push(metricCells.score);
    if (metricCells.status !== "failed") return { [key]: RESULTS[key](metricCells) };
    return { error: rpcStatusOf({ code: metricCells.reason!.split(":")[0]!, message: metricCells.reason! }) };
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
