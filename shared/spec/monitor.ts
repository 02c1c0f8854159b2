/** The schema of the spec's `monitor` key. */
import { z } from "zod";
import { DAY, HOUR, MINUTE, SECOND } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const DURATION = /^(\d{1,6}(?:\.\d+)?) ?([smhd])$/;

/** Converts a duration that the schema has accepted, such as `15m`, to milliseconds. */
export function durationOf(text: string): number {
  const [, amount, unit = ""] = DURATION.exec(text) ?? [];
  return Math.round(Number(amount) * UNITS[unit]!);
}

export function durationUpTo(longest: string): z.ZodString {
  const error = `expected a time such as 30s, 15m, 1h or 7d, from 1s to ${longest}`;
  return z
    .string({ error })
    .regex(DURATION, { error, abort: true })
    .refine((text) => durationOf(text) >= SECOND && durationOf(text) <= durationOf(longest), error);
}

const share = z.number().min(0).max(1, "expected a share, from 0 to 1");

/** The kinds of alert rule, each as the keys that it allows. The first key is required. */
const KINDS = [
  ["metric", "baseline", "range"],
  ["metric", "threshold", "min_events"],
  ["failed"],
  ["silence"],
];

const alertRule = z
  .strictObject({
    metric: z.string().optional(),
    baseline: z.union([z.number(), z.string().min(1)]).optional(),
    range: z.tuple([z.number(), z.number()]).optional(),
    threshold: z.number().optional(),
    min_events: z.int().min(1).optional(),
    failed: share.optional(),
    silence: durationUpTo("365d").optional(),
  })
  .refine(
    (rule) =>
      KINDS.some((keys) => keys[0]! in rule && Object.keys(rule).every((key) => keys.includes(key))) &&
      (rule.min_events === undefined || rule.threshold !== undefined),
    "expected one of { metric, baseline }, { metric, threshold }, { failed } and { silence }",
  )
  .refine(({ range }) => !range || range[0] < range[1], "expected range: [lowest, highest]");

const monitor = z.strictObject({
  sample: share.optional(),
  sample_by: z.string().min(1).optional(),
  window: durationUpTo("7d").optional(),
  retention: durationUpTo("365d").optional(),
  store_text: z.boolean().optional(),
  keep_columns: z.array(z.string().min(1)).max(20).optional(),
  trace_quiet: durationUpTo("5m").optional(),
  trace_timeout: durationUpTo("1h").optional(),
  alerts: z.array(alertRule).max(64).optional(),
});

export const monitorShape = { monitor: monitor.optional() };

export type AlertRule = z.output<typeof alertRule>;

/** The refusal for a run whose spec has this key. The run would store the very text that the key says to drop. */
export function monitorKeyIn(spec: { monitor?: object }): Refusal | undefined {
  return (
    spec.monitor &&
    new Refusal(
      "bad_spec",
      "`monitor` applies only in monitors/NAME/evalweir.yaml; a run scores every row and keeps its text, so remove the key",
    )
  );
}
