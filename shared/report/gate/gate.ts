import type { GateCheck, GateResult, Summary } from "../summary.ts";

export function gateOf(checks: GateCheck[], baseline?: Summary): GateResult {
  return {
    passed: checks.length > 0 && checks.every(({ passed }) => passed),
    baseline: baseline?.run.id,
    checks,
  };
}

/** A run that stopped early fails, whatever its rows so far scored. */
export function finishedChecks({ run }: Summary): GateCheck[] {
  if (!run.error) return [];
  return [{ metric: "run", rule: "finished", passed: false, detail: `the run stopped (${run.error.code})` }];
}
