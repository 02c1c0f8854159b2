/** Vertex AI's `evaluateDataset`: starts an ordinary run, and returns it as an operation with the same id. */
import { readableDataset, writableFolder } from "../runs/triggers/addresses.ts";
import { MAX_SHARDS, startRun } from "../runs/triggers/start.ts";
import { planOf } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { type MetricEntry, parseSpec } from "../spec/spec.ts";
import { randomId } from "../util/hash.ts";
import { AGGREGATIONS } from "./aggregations.ts";
import { invalid, unimplemented } from "./errors.ts";
import { entryOf } from "./metrics.ts";
import { operationOf, operationsKey } from "./operations.ts";
import type { VertexMetric } from "./output-files.ts";
import { enumName, type ProtoMessage } from "./proto-message.ts";

export async function evaluateDataset(
  runtime: Runtime,
  body: ProtoMessage,
  location: string,
): Promise<object> {
  const metrics = body.messages("metrics");
  if (metrics.length === 0) throw invalid("metrics is required");
  const spec = parseSpec({
    metrics: metrics.map((metric) => entryOf(metric, body.message("autoraterConfig"))),
  });
  const entries = withOwnNames(spec.metrics!);
  planOf({ metrics: entries }, runtime.settings);

  const uris = urisOf(body.message("dataset"));
  const destination = body.message("outputConfig").message("gcsDestination").requireText("outputUriPrefix");
  const { bucket, prefix } = writableFolder(runtime, destination);
  const sources = (await Promise.all(uris.map((uri) => readableDataset(runtime, uri)))).flat();

  const vertex = {
    location,
    uris,
    output: { bucket, prefix },
    metrics: metrics.map((metric, i) => vertexMetricOf(metric, entries[i]!)),
  };
  const folder = (bucket === runtime.buckets.results && prefix.slice(0, -1)) || "runs";
  const run = await startRun(runtime, {
    id: randomId(),
    origin: { folder, key: operationsKey(location), vertex },
    sources,
    spec: { metrics: entries },
  });
  return operationOf(runtime, run);
}

function urisOf(dataset: ProtoMessage): string[] {
  if (dataset.has("bigquerySource"))
    throw unimplemented(
      "evalweir does not read BigQuery; export the table to Cloud Storage, and give a gcsSource",
    );
  const uris = dataset.message("gcsSource").list("uris");
  if (uris.length === 0 || uris.length > MAX_SHARDS || !uris.every((uri) => typeof uri === "string"))
    throw invalid(`dataset.gcsSource.uris must have 1 to ${MAX_SHARDS} addresses`);
  return uris;
}

/** Vertex's metrics have no names, so a second `pointwise` becomes `pointwise_2`. */
function withOwnNames(entries: MetricEntry[]): MetricEntry[] {
  return entries.map((entry, i) => {
    const earlier = entries.slice(0, i).filter(({ metric }) => metric === entry.metric).length;
    return earlier === 0 ? entry : { name: `${entry.metric}_${earlier + 1}`, ...entry };
  });
}

function vertexMetricOf(metric: ProtoMessage, { metric: type, name = type }: MetricEntry): VertexMetric {
  const path = metric.pathOf("aggregationMetrics");
  const asked = metric
    .list("aggregationMetrics")
    .flatMap((value) => enumName(value, AGGREGATIONS, path) ?? []);
  if (type === "pairwise" && asked.some((aggregation) => aggregation !== "MODE"))
    throw invalid(`${path} can only be MODE for a pairwise metric`);
  return { name, key: resultKeyOf(type), aggregations: [...new Set(asked)] };
}

function resultKeyOf(type: string): VertexMetric["key"] {
  if (type === "exact_match") return "exactMatchMetricValue";
  if (type === "bleu") return "bleuMetricValue";
  if (type.startsWith("rouge")) return "rougeMetricValue";
  return type === "pairwise" ? "pairwiseMetricResult" : "pointwiseMetricResult";
}
