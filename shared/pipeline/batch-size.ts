import { countSetting } from "../count-setting.ts";
import type { Row } from "../dataset/row.ts";
import { estimate } from "../models/estimate.ts";
import type { Plan } from "../spec/plan.ts";
import { plannedCalls } from "./check.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Frozen } from "./run.ts";

const BYTES = 1 << 20;
/** Keeps a batch document's scores near 250 KB. */
const MAX_SCORES = 24_000;
const MAX_ROWS = { computed: 4000, custom: 200, model: 500, neural: 32 };
const MODEL_WINDOW = 8;
const WINDOW_SECONDS = 120;

/** Batches that call a model share one rate, so few are in flight, and a full window is two minutes' work. */
export function sizeBatches(
  { window, settings }: Pipeline,
  plan: Plan,
  firstRows: Row[],
): Pick<Frozen, "batchSize" | "window"> {
  const allowed = countSetting(settings.env, "EVALWEIR_BATCH_ROWS") ?? MAX_ROWS[plan.kind];
  const rows = Math.min(allowed, Math.floor(MAX_SCORES / plan.metrics.length));
  const sample = plan.kind === "computed" ? [] : firstRows.slice(0, 20);
  const calls = sample.flatMap((row) => plannedCalls(plan, row));
  if (calls.length === 0) return { batchSize: { bytes: BYTES, rows }, window };

  const secondsPerRow = estimate(settings.models, calls).seconds / sample.length;
  const rowsInTime = Math.ceil(WINDOW_SECONDS / MODEL_WINDOW / secondsPerRow);
  return { batchSize: { bytes: BYTES, rows: Math.min(rows, rowsInTime) }, window: MODEL_WINDOW };
}
