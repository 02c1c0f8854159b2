/** The library's functions for results that exist already: `compare`, `exportResult` and `deleteRuns`. */
import { z } from "zod";
import type { Comparison } from "../results/compare/comparison.ts";
import { EXPORT_FORMATS, type ExportFormat } from "../spec/gate.ts";
import { Refusal } from "../util/errors.ts";
import { validate } from "../util/validate.ts";
import type { EvalOptions } from "./options.ts";
import type { EvalResult } from "./result.ts";

/** What `evaluate` returned, a run id, a result folder or a `latest.json`. */
type ResultReference = Pick<EvalResult, "run"> | string;
type HomeOptions = Pick<EvalOptions, "home" | "env">;

export interface CompareOptions extends HomeOptions {
  /** Only these. Default: all that the runs share. */
  metrics?: string[];
  /** The columns that identify a row. Default: `id`, else the inputs. */
  pairBy?: string[];
  /** Rows with the same value in this column are not independent. */
  groupBy?: string;
  /** Also decides whether each candidate may ship, in `gate.passed`. */
  gate?: boolean;
  /** A gate that passes these metrics unless they fell by more than this. */
  tolerate?: Record<string, number>;
  /** A stricter gate: by metric, the drop that must be ruled out. */
  maxDrop?: Record<string, number>;
}

export interface ExportOptions extends HomeOptions {
  format: ExportFormat;
  /** The folder for the files. Default, for a whole result: its own. */
  out?: string;
  /** Only the rows that meet these conditions, such as `bleu<0.2` or `topic=billing`. */
  where?: string | string[];
  /** Only the rows that have this text. */
  search?: string;
  /** A metric or a column to order the rows by; `-bleu` descends. */
  sort?: string;
  /** A random sample of this many rows. */
  sample?: number;
  /** Leaves out what the run added, so that the rows can be evaluated again. */
  inputsOnly?: boolean;
  /** For `monitors/NAME`: the windows from this time on, or of this age, such as `7d`. */
  since?: string;
  /** For `monitors/NAME`: the windows before this time. */
  until?: string;
}

export interface DeleteOptions extends HomeOptions {
  /** Only says which runs would go. */
  dryRun?: boolean;
}

const homeOptions = {
  home: z.string().optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
};
const names = z.array(z.string()).min(1).optional();
const sizes = z.record(z.string(), z.number().nonnegative()).optional();
const compareOptions = z.strictObject({
  ...homeOptions,
  metrics: names,
  pairBy: names,
  groupBy: z.string().optional(),
  gate: z.boolean().optional(),
  tolerate: sizes,
  maxDrop: sizes,
});
const exportOptions = z.strictObject({
  ...homeOptions,
  format: z.enum(EXPORT_FORMATS),
  out: z
    .string()
    .regex(/^(?!\w{2,}:\/\/)./, "expected a folder on this machine")
    .optional(),
  where: z.union([z.string().transform((condition) => [condition]), z.array(z.string())]).optional(),
  search: z.string().optional(),
  sort: z.string().optional(),
  sample: z.int().positive().optional(),
  inputsOnly: z.boolean().optional(),
  since: z.string().optional(),
  until: z.string().optional(),
});

/**
 * Compares each candidate with the baseline, row against row, as `evalweir compare --json` does.
 *
 * @example
 * const { gate } = await compare(before, after, { gate: true });
 */
export async function compare(
  baseline: ResultReference,
  candidates: ResultReference | ResultReference[],
  options: CompareOptions = {},
): Promise<Comparison> {
  const { home, env, gate, tolerate, maxDrop, ...pairing } = validate(
    compareOptions,
    options,
    "compare",
    "usage",
  );
  const references = [baseline, candidates].flat().map(referenceOf);
  const { useHome } = await import("./evaluate.ts");
  return useHome({ home, env }, (evaluations) =>
    evaluations.compare(references, {
      ...pairing,
      gate: gate || tolerate || maxDrop ? { tolerate, maxDrop } : undefined,
    }),
  );
}

/**
 * Writes a result in another format, as `evalweir export` does, and returns the paths of the files.
 *
 * @example
 * const [path] = await exportResult(result, { format: "csv", out: "reports" });
 */
export async function exportResult(result: ResultReference, options: ExportOptions): Promise<string[]> {
  const { format, out, home, env, ...choice } = validate(exportOptions, options, "exportResult", "usage");
  const reference = referenceOf(result);
  const { useHome } = await import("./evaluate.ts");
  return useHome({ home, env }, async (evaluations) =>
    evaluations.exportTo(await evaluations.exportSource(reference), format, out, choice),
  );
}

const deleteOptions = z.strictObject({ ...homeOptions, dryRun: z.boolean().optional() });
const runId = z.union([
  z.string(),
  z.object({ run: z.object({ id: z.string() }) }).transform(({ run }) => run.id),
]);
const deletion = z.union([
  z.strictObject({ olderThan: z.string() }),
  z.union([runId, z.array(runId)]).transform((ids) => ({ ids: [ids].flat() })),
]);

/**
 * Deletes runs with all that they stored, as `evalweir delete` does, and returns their ids.
 *
 * @example
 * await deleteRuns(result);
 * await deleteRuns({ olderThan: "90d" });
 */
export async function deleteRuns(
  runs: ResultReference | ResultReference[] | { olderThan: string },
  options: DeleteOptions = {},
): Promise<string[]> {
  const { dryRun, ...where } = validate(deleteOptions, options, "deleteRuns", "usage");
  const which = validate(deletion, runs, "deleteRuns", "usage");
  const { useHome } = await import("./evaluate.ts");
  return useHome(where, (evaluations) => evaluations.delete({ ...which, dryRun }));
}

function referenceOf(result: ResultReference): string {
  const reference: unknown = typeof result === "string" ? result : result?.run?.output;
  if (typeof reference === "string") return reference;
  throw new Refusal("usage", "expected what `evaluate` resolved with, a run id or a result folder");
}
