/** A dry run: estimates a run's calls, cost and time. It needs no key and calls no model. */
import { toJsonl } from "../../dataset/formats/convert.ts";
import { type RawBatch, splitIntoBatches, START } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import { Row } from "../../dataset/rows/row.ts";
import { fillTemplate, readVariables, variablesOf } from "../../dataset/rows/template.ts";
import { estimate } from "../../models/budget/estimate.ts";
import { BYTES_PER_TOKEN } from "../../models/budget/prices.ts";
import type { PlannedCall } from "../../models/model.ts";
import type { ObjectInfo } from "../../ports/bucket.ts";
import { checkRequiredKeys } from "../../results/gate/requirements.ts";
import { checkMappings } from "../../scoring/check-columns.ts";
import { budgetOf, checkBudget, checkPrices, planFor, plannedCalls } from "../../scoring/check.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { trialsOf } from "../../scoring/trials.ts";
import { monitorKeyIn } from "../../spec/monitor.ts";
import type { Spec } from "../../spec/spec.ts";
import { unlessFailed } from "../../util/errors.ts";
import { planMatrix } from "../matrix/prepare-matrix.ts";
import { type SampledRows, chooseSample } from "../sample/choose.ts";
import { firstRowsOf, searchedRowsOf, sourceOf } from "./input.ts";

/** The dataset is read in chunks of this size, and each is estimated from its first rows. */
const CHUNK = { bytes: 1 << 20, rows: 500 };
const SAMPLED_ROWS = 50;

const SUMMED = ["rows", "calls", "usd", "input_tokens", "output_tokens", "seconds"] as const;
const AMOUNTS = ["calls", "usd", "inputTokens", "outputTokens", "seconds"] as const;

export interface Preview {
  rows: number;
  /** With `sample`, the rows that it takes at the least, and those of the dataset. The other figures are for `rows`, the most. */
  sample?: { least: number; of: number };
  metrics: string[];
  /** Assumes an empty cache. */
  calls: number;
  usd: number;
  input_tokens: number;
  output_tokens: number;
  seconds: number;
  unpriced_models: string[];
  budget_usd: number;
  max_calls: number;
  /** The first prompt that a judge would get, else that of the model under test. */
  prompt: string | null;
  /** For a matrix, each variant's own estimate. The other figures are their sums. */
  variants?: (Preview & { name: string })[];
}

export async function preview(runtime: Runtime, sources: ObjectInfo[], spec: Spec): Promise<Preview> {
  const refusal = monitorKeyIn(spec);
  if (refusal) throw refusal;
  const jsonl = (): AsyncIterable<Uint8Array> =>
    toJsonl(
      sources.map((source) => sourceOf(runtime, source)),
      spec,
    );
  const firstRows = await firstRowsOf(jsonl(), spec);
  const plans = spec.matrix
    ? planMatrix(runtime, spec, firstRows).plans
    : [planFor(runtime, spec, firstRows)];
  // Each plan gets copies, since estimating fills in columns.
  const firstRowsFor = ({ spec: { columns } }: Plan): Row[] =>
    firstRows.map(({ cells, index, origin }) => new Row(cells, index, columns, origin));
  for (const plan of plans) {
    const rows = firstRowsFor(plan);
    await checkMappings(plan, rows, () => searchedRowsOf(jsonl(), plan.spec));
    checkBudget(plan.spec, runtime.settings);
    checkPrices(plans, rows, runtime.settings);
    checkRequiredKeys(Object.keys(plan.spec.gate?.require ?? {}), plan.metrics);
  }

  const totals = plans.map(noTotal);
  for await (const raw of splitIntoBatches(jsonl(), START, CHUNK))
    plans.forEach((plan, i) => addChunk(runtime, plan, raw, totals[i]!));
  // All variants take the same cases.
  const choice = spec.sample === undefined ? undefined : await chooseSample(jsonl(), plans[0]!.spec);
  const previews = plans.map((plan, i) => previewOf(runtime, plan, firstRowsFor(plan), totals[i]!, choice));
  if (!spec.matrix) return previews[0]!;
  const sumOf = (figure: (each: Preview) => number): number =>
    previews.reduce((sum, each) => sum + figure(each), 0);
  const sums = SUMMED.map((key) => [key, sumOf((each) => each[key])]);
  return {
    ...previews[0]!,
    ...Object.fromEntries(sums),
    sample: previews[0]!.sample && {
      least: sumOf(({ sample }) => sample!.least),
      of: sumOf(({ sample }) => sample!.of),
    },
    unpriced_models: [...new Set(previews.flatMap(({ unpriced_models }) => unpriced_models))],
    variants: previews.map((each, i) => ({ name: plans[i]!.spec.run!, ...each })),
  };
}

type Total = Record<"rows" | (typeof AMOUNTS)[number], number> & { unpriced: Set<string> };

function noTotal(): Total {
  return { rows: 0, calls: 0, usd: 0, inputTokens: 0, outputTokens: 0, seconds: 0, unpriced: new Set() };
}

function addChunk(runtime: Runtime, plan: Plan, raw: RawBatch, total: Total): void {
  const chunkRows = (raw.to.row - raw.from.row) * trialsOf(plan.spec);
  const sample =
    plan.kind === "computed" ? [] : readRows(raw, plan.spec.columns).take(SAMPLED_ROWS).toArray();
  const weighted = (call: PlannedCall): PlannedCall => ({
    ...call,
    times: (call.times * chunkRows) / sample.length,
  });
  const estimated = estimate(
    runtime.settings.models,
    sample.flatMap((row) => callsOf(plan, row, "padded").map(weighted)),
  );
  total.rows += chunkRows;
  for (const key of AMOUNTS) total[key] += estimated[key];
  for (const model of estimated.unpriced) total.unpriced.add(model);
}

function previewOf(
  runtime: Runtime,
  plan: Plan,
  firstRows: Row[],
  total: Total,
  choice: SampledRows | undefined,
): Preview {
  const rows = choice?.sizes.at(-1) ?? total.rows;
  for (const key of AMOUNTS) total[key] *= rows / total.rows;

  const prompts = firstRows
    .values()
    .flatMap((row) => callsOf(plan, row, "short"))
    .filter(({ isEmbedding, prompt }) => !isEmbedding && prompt !== "");
  const budget = budgetOf(runtime, plan.spec);
  return {
    rows,
    sample: choice && { least: choice.sizes[0]!, of: choice.of },
    metrics: plan.metrics.map(({ name }) => name),
    calls: Math.round(total.calls),
    usd: total.usd,
    input_tokens: Math.round(total.inputTokens),
    output_tokens: Math.round(total.outputTokens),
    seconds: total.seconds,
    unpriced_models: [...total.unpriced],
    budget_usd: budget.usd,
    max_calls: budget.maxCalls,
    prompt: prompts.next().value?.prompt ?? null,
  };
}

/** A row's calls: the judges' first, then the generations. Judges read generated text, so the row gets placeholders. */
function callsOf(plan: Plan, row: Row, placeholders: "short" | "padded"): PlannedCall[] {
  const generations = plannedCalls({ ...plan, metrics: [] }, row);
  const template = plan.spec.prompt_template;
  if (template !== undefined) {
    row.set(
      "prompt",
      unlessFailed(() => fillTemplate(template, readVariables(row, variablesOf(template)))),
    );
  }
  const length = placeholders === "padded" ? (generations[0]?.outputTokens ?? 0) * BYTES_PER_TOKEN : 0;
  for (const column of plan.inference?.generates ?? []) {
    if (column.endsWith("response")) row.set(column, `(the generated ${column})`.padEnd(length, "."));
  }
  return [...plannedCalls({ ...plan, inference: undefined }, row), ...generations];
}
