import { adjustmentNote } from "../../shared/results/compare/wording.ts";
import { baselineTitle, comparisonsIn } from "../../shared/results/gate/gate.ts";
import type { GateResult } from "../../shared/results/summary.ts";
import { columns } from "./terminal.ts";

/** A run's gate, with the notes that a comparison gives under its table. */
export function gateText(gate: GateResult | undefined): string {
  if (!gate) return "";
  return [checksText(gate), gate.warning, adjustmentNote(comparisonsIn(gate))].filter(Boolean).join("\n");
}

export function checksText(gate: GateResult): string {
  const against = gate.baseline ? ` against run ${baselineTitle(gate)}` : "";
  const cause = gate.error ? `: ${gate.error.message} (${gate.error.code})` : "";
  const checks = gate.checks.map(({ passed, metric, detail }) => [passed ? "pass" : "FAIL", metric, detail]);
  return `Gate ${gate.passed ? "passed" : "failed"}${against}${cause}\n${columns(checks)}`.trimEnd();
}
