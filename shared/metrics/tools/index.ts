import type { MetricDefinition } from "../metric.ts";
import { toolCallValid, toolNameMatch, toolParameterKeyMatch, toolParameterKvMatch } from "./first-call.ts";
import {
  trajectoryAnyOrderMatch,
  trajectoryExactMatch,
  trajectoryInOrderMatch,
  trajectoryPrecision,
  trajectoryRecall,
  trajectorySingleToolUse,
} from "./trajectory.ts";

export { looksLikeToolCalls } from "./read-calls.ts";

export const toolMetrics: MetricDefinition[] = [
  toolCallValid,
  toolNameMatch,
  toolParameterKeyMatch,
  toolParameterKvMatch,
  trajectoryExactMatch,
  trajectoryInOrderMatch,
  trajectoryAnyOrderMatch,
  trajectoryPrecision,
  trajectoryRecall,
  trajectorySingleToolUse,
];
