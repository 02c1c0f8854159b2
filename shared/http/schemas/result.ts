/** The schema of `summary.json` and `result.json`. */
import { z } from "zod";
import type { Usage } from "../../models/model.ts";
import {
  type Choice,
  type DescribedStatistics,
  FORMAT,
  type GateCheck,
  type GateFigures,
  type GateResult,
  type MetricStatistics,
  type RunInfo,
  type SampleSize,
  type Scores,
  type Summary,
} from "../../results/summary.ts";
import type { Spec } from "../../spec/spec.ts";
import type { Cause } from "../../util/errors.ts";

type ShapeOf<T> = {
  [Key in keyof Required<T>]: {} extends Pick<T, Key> ? z.ZodOptional<z.ZodType<T[Key]>> : z.ZodType<T[Key]>;
};

/** A schema for the type `T`. If the type gains, loses or changes a key, the schema no longer compiles. */
export function objectOf<T>(shape: ShapeOf<T>): z.ZodType<T> {
  return z.object(shape as z.ZodRawShape) as z.ZodType as z.ZodType<T>;
}

/** `T` without its index signature: the statistics that all metrics have, without those that some add. */
type Named<T> = { [Key in keyof T as string extends Key ? never : Key]: T[Key] };

const count = z.int().nonnegative();
const pair = z.tuple([z.number(), z.number()]);
const byName = <Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> =>
  z.record(z.string(), value);

export const time = z.string().meta({ format: "date-time" });
export const labels = byName(z.string());
export const runStatus = z.enum(["queued", "running", "succeeded", "partial", "failed", "cancelled"]);

const cause = objectOf<Cause>({ code: z.string(), message: z.string() });
const summaryMetrics = byName(z.number().nullable()).describe(
  "row_count, and NAME/mean, NAME/std and the like.",
);

const counted = {
  scored: count,
  not_applicable: count,
  failed: count,
  failures: byName(count).optional().describe("Failed rows by code."),
  ci95: pair.nullable(),
  cases: count.optional().describe("The cases with a score, if some case of the run has several rows."),
  standard_error: z.number().nullable().optional().describe("Of the mean, over those cases."),
  bounds: pair.nullable().describe("Where the mean would lie had the failed rows scored lowest or highest."),
  corpus: z.number().nullable().optional(),
};

const described = objectOf<Named<DescribedStatistics>>({
  ...counted,
  signature: z.string().describe("Scores compare only where this is equal."),
  module_hash: z
    .string()
    .optional()
    .describe("Of the settings module, for a metric of it that has no version."),
  range: pair.nullable(),
  better: z.union([z.enum(["higher", "lower"]), z.object({ near: z.number() })]),
  distribution: z.array(pair).describe("[score, rows] in order of score."),
});

const slice = objectOf<Scores>({
  summary_metrics: summaryMetrics,
  statistics: byName(objectOf<Named<MetricStatistics>>(counted)),
});

const gateFigures = objectOf<GateFigures>({
  pairs: count,
  at_worst: count.describe("Rows that the candidate failed or lacks, counted as the worst score."),
  baseline: z.number(),
  candidate: z.number(),
  difference: z.number(),
  adjusted: pair.nullable().describe("The 95% interval, widened for the number of comparisons."),
  comparisons: count,
  verdict: z.enum(["better", "worse", "inconclusive", "same"]),
  remark: z.string().optional().describe("What decided the check, if the verdict did not."),
});

const gate = objectOf<GateResult>({
  passed: z.boolean(),
  baseline: z.string().optional(),
  baseline_name: z.string().optional(),
  series_start: z.string().optional().describe("With a latest.json, the run at which that series began."),
  checks: z.array(
    objectOf<GateCheck>({
      metric: z.string(),
      rule: z.enum(["finished", "require", "not_worse", "tolerate", "max_drop"]),
      passed: z.boolean(),
      settled: z
        .boolean()
        .optional()
        .describe("If a run is a sample: whether every row would give the same outcome."),
      detail: z.string(),
      figures: gateFigures.optional(),
    }),
  ),
  warning: z.string().optional(),
  error: cause.optional(),
});

const run = objectOf<RunInfo>({
  format: z.literal(FORMAT),
  id: z.string(),
  status: runStatus,
  error: cause.optional(),
  usage: objectOf<Usage>({
    calls: count,
    cached: count,
    usd: z.number(),
    unconfirmed_usd: z.number().optional(),
    input_tokens: count.optional(),
    output_tokens: count.optional(),
    model_versions: byName(z.array(z.string())).optional(),
  }),
  failed_rows: count.describe("Rows on which at least one metric failed."),
  traces_left_out: count.optional().describe("For a dataset of traces, how many had no model call."),
  sample: objectOf<SampleSize>({ rows: count, of: count })
    .optional()
    .describe("With the spec's sample: the rows that were taken, and those of the whole dataset."),
  progress: z.number().optional().describe("The share of the input that is done, while the run lasts."),
  dataset: z.array(z.string()),
  uploaded_at: time,
  output: z.string().describe("The folder of result.json."),
  attempt: z.int().positive(),
  request_id: z.string().optional(),
  labels: labels.optional(),
  started_at: time,
  finished_at: time.optional(),
  spec: z.custom<Spec>().meta({ type: "object", description: "The spec as it was run." }),
});

export const summarySchema = objectOf<Summary & { metrics_table?: Record<string, unknown>[] }>({
  summary_metrics: summaryMetrics,
  metadata: z.object({ experiment: z.string().nullable(), experiment_run: z.string().nullable() }),
  statistics: byName(described),
  slices: byName(byName(slice).nullable()).optional().describe("By column and value."),
  gate: gate.optional(),
  matrix: z
    .object({
      variants: z.array(z.object({ id: z.string(), name: z.string() })),
      choice: objectOf<Choice>({
        ship: z.string().nullable().describe("The run id of the variant to ship."),
        tied: z.array(z.string()),
        text: z.string(),
      }).optional(),
    })
    .optional()
    .describe("For a spec with a matrix: the runs of its variants and, at the end, which to ship."),
  run,
  metrics_table: z
    .array(byName(z.unknown()))
    .optional()
    .describe(
      "In result.json only. Each input row with NAME/score and, unless scored, NAME/status and NAME/reason.",
    ),
});
