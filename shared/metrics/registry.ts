/** The list of all built-in metrics. */
import { checkMetrics } from "./checks/index.ts";
import { judgeMetrics } from "./judge/index.ts";
import type { MetricDefinition } from "./metric.ts";
import { neuralMetrics } from "./neural/index.ts";
import { textMetrics } from "./text/index.ts";
import { toolMetrics } from "./tools/index.ts";

export const builtInMetrics: readonly MetricDefinition[] = [
  ...textMetrics,
  ...toolMetrics,
  ...checkMetrics,
  ...judgeMetrics,
  ...neuralMetrics,
];
