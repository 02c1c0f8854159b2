/** The phrases about a difference that the terminal, the gate, the page and the Markdown export share. */
import { count, signed } from "../../util/number-text.ts";
import type { Candidate, MetricDifference, PairedFigures } from "./comparison.ts";

/** The name of the one interval that is shown, which is the one that the verdict follows. */
export function intervalName(comparisons: number): string {
  return comparisons > 1 ? "adjusted 95% interval" : "95% interval";
}

export function adjustmentNote(comparisons: number): string {
  if (comparisons <= 1) return "";
  return `Adjusted intervals are widened to allow for ${count(comparisons)} comparisons, and the verdicts follow them.`;
}

/**
 * The interval as text. `same` shows none, since its interval only allows for changes that these rows did not reveal.
 */
export function intervalText({ adjusted, verdict }: Pick<PairedFigures, "adjusted" | "verdict">): string {
  if (verdict === "same") return "no row differs";
  return adjusted?.map(signed).join(" to ") ?? "too few independent pairs";
}

export function settleText(pairs: number): string {
  const step = 10 ** Math.max(0, String(pairs).length - 2);
  return `about ${count(Math.ceil(pairs / step) * step)} pairs would settle it`;
}

/**
 * Sorts the metrics: worse ones first, then by how many rows changed. An all-or-nothing score says least about a
 * change.
 */
export function mostChangedFirst({ metrics }: Candidate): [string, MetricDifference][] {
  const isWorse = ({ verdict }: MetricDifference): number => Number(verdict === "worse");
  const moved = ({ wins, losses }: MetricDifference): number => wins + losses;
  return Object.entries(metrics).sort(([, a], [, b]) => isWorse(b) - isWorse(a) || moved(b) - moved(a));
}
