/** The schemas of the spec's `gate` and `outputs` keys. */
import { z } from "zod";
import { commaList } from "./comma-list.ts";

export const EXPORT_FORMATS = ["csv", "jsonl", "bigquery", "junit", "markdown"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const MAX_LISTED = 64;
const CONDITION = /^\s*(>=|<=|==|>|<)\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)\s*$/i;
const EXPECTED = 'expected a quoted condition such as ">= 0.3", or two such as "> -0.5, < 0.5"';

export interface Condition {
  operator: string;
  limit: number;
}

/** Undefined if the text is not one or more conditions with commas between them. */
export function conditionsOf(text: string): Condition[] | undefined {
  const matches = text.split(",").map((part) => CONDITION.exec(part));
  if (!matches.every((match) => match !== null)) return undefined;
  return matches.map(([, operator, limit]) => ({ operator: operator!, limit: Number(limit) }));
}

const name = z.string().min(1).max(200);
const names = commaList(name, MAX_LISTED).refine((list) => list.length > 0, "expected at least one name");

const gate = z
  .strictObject({
    require: z.record(name, z.string(EXPECTED).max(200).refine(conditionsOf, EXPECTED)).optional(),
    baseline: z
      .string("expected a run id or a path; quote a path that looks like a number")
      .min(1)
      .max(1000)
      .optional(),
    tolerate: z
      .record(name, z.number().nonnegative())
      .optional()
      .describe("By metric, the largest fall that passes."),
    max_drop: z.record(name, z.number().nonnegative()).optional(),
    metrics: names.optional(),
    pair_by: names.optional(),
    group_by: name.optional(),
  })
  .superRefine(({ require = {}, baseline, ...comparing }, context) => {
    const [key] = Object.keys(comparing);
    if (baseline === undefined && key !== undefined) context.addIssue(`\`${key}\` needs a \`baseline\``);
    else if (baseline === undefined && Object.keys(require).length === 0) {
      context.addIssue("it checks nothing; add `require` or `baseline`");
    }
  });

export const gateShape = {
  gate: gate.optional(),
  outputs: commaList(z.enum(EXPORT_FORMATS), MAX_LISTED).optional(),
};
