import type { Row } from "../../dataset/rows/row.ts";
import { estimate } from "../../models/budget/estimate.ts";
import { plannedCalls } from "../../scoring/check.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { variable } from "../../util/variables.ts";
import type { RunSetup } from "../run.ts";

const BYTES = 1 << 20;
/** Keeps a batch document's scores near 250 KB. */
const MAX_SCORES = 24_000;
const MAX_ROWS = { computed: 4000, custom: 200, model: 500, neural: 32 };
const MODEL_BATCHES_IN_FLIGHT = 8;
const SECONDS_IN_FLIGHT = 120;

/** Batches that call a model share one rate, so few are in flight, and a full window is two minutes' work. */
export function sizeBatches(
  { profile, settings }: Runtime,
  plan: Plan,
  firstRows: Row[],
): Pick<RunSetup, "batchSize" | "window"> {
  const allowed = variable(settings.env, "EVALWEIR_BATCH_ROWS") ?? MAX_ROWS[plan.kind];
  const rows = Math.min(allowed, Math.floor(MAX_SCORES / plan.metrics.length));
  const sample = plan.kind === "computed" ? [] : firstRows.slice(0, 20);
  const calls = sample.flatMap((row) => plannedCalls(plan, row));
  if (calls.length === 0) return { batchSize: { bytes: BYTES, rows }, window: profile.batchesInFlight };

  const secondsPerRow = estimate(settings.models, calls).seconds / sample.length;
  const rowsInTime = Math.ceil(SECONDS_IN_FLIGHT / MODEL_BATCHES_IN_FLIGHT / secondsPerRow);
  return { batchSize: { bytes: BYTES, rows: Math.min(rows, rowsInTime) }, window: MODEL_BATCHES_IN_FLIGHT };
}
