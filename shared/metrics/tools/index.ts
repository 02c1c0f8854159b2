/** The list of tool-call and trajectory metrics. */
import type { MetricDefinition } from "../metric.ts";
import { firstCallMetrics } from "./first-call.ts";
import { trajectoryMetrics } from "./trajectory.ts";

export const toolMetrics: MetricDefinition[] = [...firstCallMetrics, ...trajectoryMetrics];
