import { Refusal } from "../errors.ts";
import { finishedChecks, gateOf } from "../report/gate/gate.ts";
import { checkRequiredKeys, requirementChecks } from "../report/gate/requirements.ts";
import type { Summary } from "../report/summary.ts";
import type { Plan } from "../spec/plan.ts";
import type { Spec } from "../spec/spec.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Run } from "./run.ts";

/** Refuses a gate that cannot work, before any money is spent, and pins its baseline. */
export async function prepareGate(pipeline: Pipeline, run: Run, plan: Plan): Promise<Spec> {
  const { spec } = plan;
  checkRequiredKeys(Object.keys(spec.gate?.require ?? {}), plan.metrics);
  if (spec.gate?.baseline === undefined) return spec;
  const { pinBaseline } = await import("./baseline.ts");
  return { ...spec, gate: { ...spec.gate, baseline: await pinBaseline(pipeline, run, plan) } };
}

/** `parts` are the objects in the work bucket that make up the table, in order. */
export async function withGate(
  pipeline: Pipeline,
  run: Run,
  summary: Summary,
  parts: string[],
): Promise<Summary> {
  const { gate } = run.spec;
  if (!gate) return summary;
  const checks = [...finishedChecks(summary), ...requirementChecks(summary, gate.require ?? {})];
  if (gate.baseline === undefined || summary.run.error) return { ...summary, gate: gateOf(checks) };
  try {
    const { checkAgainstPinned } = await import("./baseline.ts");
    const { baseline, warning, checks: compared } = await checkAgainstPinned(pipeline, run, summary, parts);
    return { ...summary, gate: { ...gateOf([...checks, ...compared], baseline), warning } };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return {
      ...summary,
      gate: { passed: false, checks, error: { code: error.code, message: error.message } },
    };
  }
}
