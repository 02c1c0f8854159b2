/** Combines a gate's checks into its verdict. */
import type { GateCheck, GateResult, Summary } from "../summary.ts";

export function gateOf(checks: GateCheck[], baseline?: Summary): GateResult {
  return {
    passed: checks.length > 0 && checks.every(({ passed }) => passed),
    baseline: baseline?.run.id,
    baseline_name: baseline?.metadata.experiment_run ?? undefined,
    checks,
  };
}

export function baselineTitle({ baseline, baseline_name }: GateResult): string | undefined {
  return baseline_name === undefined ? baseline : `${baseline_name} (${baseline})`;
}

/** The number of verdicts that the gate's intervals allow for; 0 if it has no figures. */
export function comparisonsIn({ checks }: GateResult): number {
  return Math.max(0, ...checks.map(({ figures }) => figures?.comparisons ?? 0));
}

/** A run that stopped early fails, whatever its rows so far scored. */
export function finishedChecks({ run }: Summary): GateCheck[] {
  if (!run.error) return [];
  return [{ metric: "run", rule: "finished", passed: false, detail: `the run stopped (${run.error.code})` }];
}
