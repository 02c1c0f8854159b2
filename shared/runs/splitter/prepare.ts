/** Prepares a run: copies its input, checks the spec against it, and fixes the metrics and the batch size. */
import { isDeepStrictEqual } from "node:util";
import { isTraceRow } from "../../dataset/rows/log.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { infoOf } from "../../metrics/metric.ts";
import { estimate } from "../../models/budget/estimate.ts";
import { ObjectNotFound } from "../../ports/bucket.ts";
import { checkMappings } from "../../scoring/check-columns.ts";
import { checkPrices, checkRunnable, planFor, plannedCalls } from "../../scoring/check.ts";
import { pinnedSpec } from "../../scoring/pin.ts";
import { type Plan, planOf } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { trialsOf } from "../../scoring/trials.ts";
import { causeOf, Refusal } from "../../util/errors.ts";
import { variable } from "../../util/variables.ts";
import { prepareGate } from "../aggregator/gate.ts";
import { prepareMatrix } from "../matrix/prepare-matrix.ts";
import { inputName, type Run, type RunSetup } from "../run.ts";
import { firstRound } from "../sample/rounds.ts";
import { getRun } from "../store.ts";
import { copyInput, firstRowsOf, searchedRowsOf, tracesLeftOut } from "./input.ts";

/**
 * Returns the changes to the run's document: its setup, or the cause for which it is refused. Returns undefined if
 * the input needs another step.
 */
export async function prepare(runtime: Runtime, run: Run): Promise<Partial<Run> | undefined> {
  try {
    const inputBytes = await copyInput(runtime, run);
    if (inputBytes === undefined) return undefined;
    const jsonl = (): AsyncIterable<Uint8Array> =>
      runtime.bucket(runtime.buckets.work).read(inputName(run.id));
    const rows = await firstRowsOf(jsonl(), run.spec);
    if (run.spec.matrix) return await prepareMatrix(runtime, run, rows);
    const checked = planFor(runtime, run.spec, rows);
    if (!(await hasAcceptedMappings(runtime, run))) {
      await checkMappings(checked, rows, () => searchedRowsOf(jsonl(), run.spec));
    }
    await checkRunnable(runtime, checked, rows);
    // The variants of a matrix share a budget, and their prices were checked together.
    const needsCosts = run.origin.matrix ? run.needsCosts : checkPrices([checked], rows, runtime.settings);
    const pinned = await pinnedSpec(runtime, checked);
    const plan = pinned === checked.spec ? checked : planOf(pinned, runtime.settings);
    const setup = {
      metrics: plan.metrics.map(infoOf),
      kind: plan.kind,
      inputBytes,
      tracesLeftOut: rows.some(isTraceRow) ? await tracesLeftOut(runtime, run, inputBytes) : undefined,
      moduleHash: plan.metrics.some(({ metric }) => metric.kind === "custom")
        ? runtime.settings.moduleHash
        : undefined,
      ...sizeBatches(runtime, plan, rows),
    };
    const spec = await prepareGate(runtime, run, plan);
    const sampled = spec.sample === undefined ? undefined : await firstRound(runtime, run, spec);
    return { phase: "scoring", step: undefined, spec, frozen: setup, needsCosts, ...sampled };
  } catch (error) {
    if (error instanceof Refusal) return { stop: causeOf(error) };
    if (!(error instanceof ObjectNotFound)) throw error;
    return {
      stop: { code: "superseded", message: "the dataset was replaced or removed before it could be read" },
    };
  }
}

/** True of a retry with the mappings of a first attempt that went ahead. */
async function hasAcceptedMappings({ store }: Runtime, { attempt, family, spec }: Run): Promise<boolean> {
  const first = attempt > 1 ? (await getRun(store, family))?.data : undefined;
  return first?.frozen !== undefined && isDeepStrictEqual(first.spec.columns, spec.columns);
}

const BATCH_BYTES = 1 << 20;
/** Keeps a batch document's scores near 250 KB. */
const MAX_SCORES = 24_000;
const MAX_ROWS = { computed: 4000, custom: 200, model: 500, neural: 32 };
const MODEL_BATCHES_IN_FLIGHT = 8;
const SECONDS_IN_FLIGHT = 120;

/** Batches that call a model share one rate limit. So few are in flight, and together they are two minutes' work. */
function sizeBatches(
  { profile, settings }: Runtime,
  plan: Plan,
  firstRows: Row[],
): Pick<RunSetup, "batchSize" | "window"> {
  const allowed = variable(settings.env, "EVALWEIR_BATCH_ROWS") ?? MAX_ROWS[plan.kind];
  const trials = trialsOf(plan.spec);
  const rows = Math.ceil(Math.min(allowed, Math.floor(MAX_SCORES / plan.metrics.length)) / trials);
  const sample = plan.kind === "computed" ? [] : firstRows.slice(0, 20);
  const calls = sample.flatMap((row) => plannedCalls(plan, row));
  if (calls.length === 0) {
    const neural = plan.kind === "neural" ? variable(settings.env, "EVALWEIR_NEURAL_WINDOW") : undefined;
    return { batchSize: { bytes: BATCH_BYTES, rows }, window: neural ?? profile.batchesInFlight };
  }

  const secondsPerRow = (trials * estimate(settings.models, calls).seconds) / sample.length;
  const rowsInTime = Math.ceil(SECONDS_IN_FLIGHT / MODEL_BATCHES_IN_FLIGHT / secondsPerRow);
  return {
    batchSize: { bytes: Math.ceil(BATCH_BYTES / trials), rows: Math.min(rows, rowsInTime) },
    window: MODEL_BATCHES_IN_FLIGHT,
  };
}
