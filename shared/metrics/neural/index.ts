/** The list of metrics that use a neural model or embeddings. */
import type { MetricDefinition } from "../metric.ts";
import { comet } from "./comet.ts";
import { embeddingSimilarity } from "./embedding-similarity.ts";
import { metricx } from "./metricx.ts";

export const neuralMetrics: MetricDefinition[] = [comet, metricx, embeddingSimilarity];
