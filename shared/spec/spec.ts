/** The schema of a spec, which says what a run or a monitor evaluates. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { judgeDefaults } from "../metrics/judge/defaults.ts";
import { MAX_TRIALS } from "../stats/case-tally.ts";
import { Refusal } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import { validate } from "../util/validate.ts";
import { commaList } from "./comma-list.ts";
import { gateShape } from "./gate.ts";
import { inferenceShape } from "./inference.ts";
import { matrixShape } from "./matrix.ts";
import { monitorShape } from "./monitor.ts";
import { sampleShape } from "./sample.ts";

export const MAX_METRICS = 64;
const MAX_SLICE_COLUMNS = 5;
const MAX_NESTING = 64;
export const DEFAULT_BUDGET_USD = 25;
export const DEFAULT_MAX_CALLS = 10_000;

/** A name. It may be an integer, since YAML reads `run: 2` as a number. */
const label = z.union([z.string().min(1).max(200), z.int().transform(String)], {
  error: "expected a name of up to 200 characters; quote one that looks like a number",
});

const metricEntry = z.preprocess(
  (entry) => (typeof entry === "string" ? { metric: entry } : entry),
  z.looseObject({
    metric: z.string({ error: "expected a metric's name, as in `{ metric: bleu, tokenizer: 13a }`" }),
    name: z
      .string()
      .regex(
        /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_. -]{0,79}$/u,
        "expected up to 80 letters, digits, `_`, `-` or `.`",
      )
      .optional(),
  }),
);

export const specSchema = z.strictObject({
  experiment: label.optional(),
  run: label.optional(),
  rows: z.string().min(1).optional(),
  columns: z.record(z.string(), z.string().min(1)).optional(),
  slice_by: commaList(z.string().min(1), MAX_SLICE_COLUMNS).optional(),
  group_by: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Rows with one value in this column are trials of one case."),
  trials: z.int().min(1).max(MAX_TRIALS).optional().describe("How many times the model answers each row."),
  ...sampleShape,
  trigger: z.literal("_SUCCESS").optional(),
  ...inferenceShape,
  ...matrixShape,
  judge: judgeDefaults.optional(),
  budget_usd: z.number().nonnegative().optional(),
  max_calls: z.int().nonnegative().optional(),
  service_tier: z
    .enum(["standard", "flex"])
    .optional()
    .describe(
      "flex asks for the providers' slower tier at half the price, and falls back to the standard one.",
    ),
  max_failed: z.number().min(0).max(1, "expected a share of the rows, from 0 to 1").optional(),
  metrics: commaList(metricEntry, MAX_METRICS).optional(),
  ...gateShape,
  ...monitorShape,
});

export type Spec = z.output<typeof specSchema>;
export type MetricEntry = z.output<typeof metricEntry>;

/** A parsed spec is plain JSON and parses to itself. A key with no value counts as left out. */
export function parseSpec(value: unknown, where = "spec"): Spec {
  if (nestsDeeperThan(value, MAX_NESTING)) {
    throw new Refusal("bad_spec", `${where}: nested more than ${MAX_NESTING} levels deep`);
  }
  const given = isObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([, item]) => item != null))
    : value;
  return validate(specSchema, given ?? {}, where);
}

/** Also catches a value that contains itself, which YAML's aliases can make. */
function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsDeeperThan(item, levels - 1));
}

/** True if the spec itself says that cases have several rows. Repeated ids or inputs only imply it. */
export function declaresCases({ group_by, trials = 1 }: Spec): boolean {
  return group_by !== undefined || trials > 1;
}

/** A spec as JSON, without its budget, rates and service tier, which change no score. */
export function withoutLimits(spec: Spec): string {
  const rate = { rpm: undefined };
  const { judge, ...rest } = spec;
  return JSON.stringify({
    judge: { ...judge, ...rate },
    ...rest,
    ...rate,
    baseline_rpm: undefined,
    budget_usd: undefined,
    max_calls: undefined,
    service_tier: undefined,
    metrics: spec.metrics?.map((entry) => ({ ...entry, ...rate })),
  });
}

/** A run's spec with the budget, rates and service tier of `given`. All that the run has pinned stays. */
export function withNewLimits(settled: Spec, given: Spec): Spec {
  const { budget_usd, max_calls, service_tier, rpm, baseline_rpm, judge } = given;
  const metrics = settled.metrics?.map(({ rpm: _, ...entry }, i) => ({ ...entry, ...given.metrics?.[i] }));
  return { ...settled, budget_usd, max_calls, service_tier, rpm, baseline_rpm, judge, metrics };
}

export function differOnlyInLimits(one: Spec, other: Spec): boolean {
  return isDeepStrictEqual(JSON.parse(withoutLimits(one)), JSON.parse(withoutLimits(other)));
}
