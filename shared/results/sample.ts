/** What the readers of a sampled result derive from it alike. */
import { count } from "../util/number-text.ts";
import type { GateResult, SampleSize } from "./summary.ts";

/** The share of the dataset's rows that a run took; 1 unless it is a sample. */
export function shareOf(sample: SampleSize | undefined): number {
  return sample ? sample.rows / sample.of : 1;
}

/** Undefined if the run took every row. */
export function sampleText(sample: SampleSize | undefined): string | undefined {
  return shareOf(sample) < 1 ? `a sample of ${count(sample!.rows)} of ${count(sample!.of)} rows` : undefined;
}

/** The sample of several runs, such as a matrix's variants, if it is of the same size for all. It is then said once. */
export function commonSampleText(runs: { sample?: SampleSize }[]): string | undefined {
  const texts = new Set(runs.map(({ sample }) => sampleText(sample)));
  return texts.size === 1 ? [...texts][0] : undefined;
}

/** True if every row would give the same verdict: a check fails for certain, or all pass for certain. */
export function isSettled({ passed, checks }: Pick<GateResult, "passed" | "checks">): boolean {
  return passed
    ? checks.every(({ settled }) => settled !== false)
    : checks.some((check) => !check.passed && check.settled !== false);
}

/** Says whether a gate's verdict on a sample holds for every row. Empty if no sample decided it. */
export function settledNote(gate: GateResult): string {
  const deciding = gate.checks.filter(({ passed }) => passed === gate.passed);
  if (gate.error || deciding.some(({ settled }) => settled === undefined)) return "";
  return isSettled(gate)
    ? "The sample settles this verdict: every row would give it too, at 95% confidence."
    : "The sample is too small to settle this verdict: every row might give the other.";
}

/** A run's rows for a table's cell. */
export function rowsText(rows: number, of: number | undefined): string {
  return count(rows) + (of !== undefined && rows < of ? `, sampled from ${count(of)}` : "");
}
