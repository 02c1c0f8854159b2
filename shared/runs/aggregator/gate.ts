/** A run's gate: validated before scoring, and decided before the result is written. */
import { finishedChecks, gateOf } from "../../results/gate/gate.ts";
import { checkRequiredKeys, requirementChecks } from "../../results/gate/requirements.ts";
import type { Summary } from "../../results/summary.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { causeOf, Refusal } from "../../util/errors.ts";
import type { Run } from "../run.ts";
import { seriesStartOf } from "./series-start.ts";

/** Refuses a gate that cannot work, before any money is spent, and pins its baseline. */
export async function prepareGate(runtime: Runtime, run: Run, plan: Plan): Promise<Spec> {
  const { spec } = plan;
  checkRequiredKeys(Object.keys(spec.gate?.require ?? {}), plan.metrics);
  if (spec.gate?.baseline === undefined) return spec;
  const { pinBaseline } = await import("./baseline.ts");
  return { ...spec, gate: { ...spec.gate, baseline: await pinBaseline(runtime, run, plan) } };
}

/**
 * Adds the gate's verdict to a summary. `parts` are the objects in the work bucket that make up the table, in order.
 */
export async function withGate(
  runtime: Runtime,
  run: Run,
  summary: Summary,
  parts: string[],
): Promise<Summary> {
  const { gate } = run.spec;
  if (!gate) return summary;
  const checks = [...finishedChecks(summary), ...requirementChecks(summary, gate.require ?? {})];
  if (gate.baseline === undefined) return { ...summary, gate: gateOf(checks) };
  // A retry is held to the same start.
  const startForRetry = async (): Promise<string | undefined> =>
    (await seriesStartOf(runtime, run))?.summary.run.id;
  if (summary.run.error)
    return { ...summary, gate: { ...gateOf(checks), series_start: await startForRetry() } };
  try {
    const { checkAgainstPinned } = await import("./baseline.ts");
    const {
      baseline,
      warning,
      seriesStart,
      checks: compared,
    } = await checkAgainstPinned(runtime, run, summary, parts);
    return {
      ...summary,
      gate: { ...gateOf([...checks, ...compared], baseline), series_start: seriesStart, warning },
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      ...summary,
      gate: { passed: false, checks, series_start: await startForRetry(), error: causeOf(error) },
    };
  }
}
