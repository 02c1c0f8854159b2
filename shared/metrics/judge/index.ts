/** The list of metrics that a judge model scores. */
import type { MetricDefinition } from "../metric.ts";
import { pairwise } from "./pairwise.ts";
import { pointwise } from "./pointwise.ts";
import { prebuiltMetrics } from "./prebuilt.ts";
import { rubric } from "./rubric.ts";

export const judgeMetrics: MetricDefinition[] = [...prebuiltMetrics, pointwise, pairwise, rubric];
