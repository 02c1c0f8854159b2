/** The table of the `<x>Input` fields of `evaluateInstances`: the metric, the row and the result of each. */
import type { Row } from "../dataset/rows/row.ts";
import { exactMatch } from "../metrics/text/exact-match.ts";
import { firstCallMetrics } from "../metrics/tools/first-call.ts";
import { trajectoryMetrics } from "../metrics/tools/trajectory.ts";
import type { MetricEntry } from "../spec/spec.ts";
import { FIXED_JUDGES } from "./fixed-judges.ts";
import { camelCase, type ProtoMessage } from "./proto-message.ts";
import { type MetricCells, pairwiseResult, pointwiseResult, rubricResult, scoreResult } from "./results.ts";
import { textRow, trajectoryRow, variablesRow } from "./rows.ts";

import * as specs from "./metric-specs.ts";

export interface Input {
  /** Has `instances` and gives a list of values, not one `instance` and one result. */
  isList?: boolean;
  metric: specs.Translate;
  row(instance: ProtoMessage, entry: MetricEntry): Row;
  result(cells: MetricCells): object;
}

const list = (metric: specs.Translate, row = textRow): Input => ({
  isList: true,
  metric,
  row,
  result: scoreResult,
});
const single = (metric: specs.Translate, result: Input["result"]): Input => ({
  metric,
  row: textRow,
  result,
});
const templated = (metric: specs.Translate, result: Input["result"]): Input => ({
  metric,
  row: (instance, entry) => variablesRow(instance, [entry.candidate_variable, entry.baseline_variable]),
  result,
});

export const INPUTS = new Map<string, Input>([
  ["bleu", list(specs.bleu)],
  ["rouge", list(specs.rouge)],
  ...[exactMatch, ...firstCallMetrics].map(
    ({ name }) => [camelCase(name), list(specs.computed(name))] as const,
  ),
  ...trajectoryMetrics.map(
    ({ name }) => [camelCase(name), list(specs.computed(name), trajectoryRow)] as const,
  ),
  ["comet", single(specs.translation("comet", [undefined, "COMET_22_SRC_REF"]), scoreResult)],
  [
    "metricx",
    single(
      specs.translation("metricx", ["METRICX_24_REF", "METRICX_24_SRC", "METRICX_24_SRC_REF"]),
      scoreResult,
    ),
  ],
  // Our own: Vertex has no input for it.
  ["embeddingSimilarity", list(specs.computed("embedding_similarity"))],
  ["pointwiseMetric", templated(specs.pointwise, pointwiseResult)],
  ["pairwiseMetric", templated(specs.pairwise, pairwiseResult)],
  ["rubricBasedInstructionFollowing", templated(specs.named("rubric"), rubricResult)],
  ...Object.entries(FIXED_JUDGES).map(
    ([name, judge]) => [name, single(specs.fixedPointwise(judge), pointwiseResult)] as const,
  ),
  [
    "pairwiseSummarizationQuality",
    single(specs.fixedPairwise(FIXED_JUDGES.summarizationQuality!), pairwiseResult),
  ],
  [
    "pairwiseQuestionAnsweringQuality",
    single(specs.fixedPairwise(FIXED_JUDGES.questionAnsweringQuality!), pairwiseResult),
  ],
]);
