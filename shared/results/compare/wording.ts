/** The phrases about a difference that the terminal, the gate, the page and the Markdown export share. */
import { count, decimal, plural, signed } from "../../util/number-text.ts";
import type { Candidate, MetricDifference, PairedFigures, Place } from "./comparison.ts";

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

export function lostText({ lost }: Pick<MetricDifference, "lost">): string {
  return `${plural(lost, "row")} lost`;
}

export function scoreText(score: number | null): string {
  return score === null ? "failed" : decimal(score);
}

/** A rank, with `=` for a tie, or why there is none. */
export function placeText({ rank, unranked }: Place, ranking: Place[]): string {
  return unranked ?? `${ranking.filter((other) => other.rank === rank).length > 1 ? "=" : ""}${rank}`;
}

/** True of a verdict that speaks against the candidate. */
export function isAdverse({ verdict }: Pick<PairedFigures, "verdict">): boolean {
  return verdict === "worse" || verdict === "incomplete";
}

export function settleText(pairs: number): string {
  const step = 10 ** Math.max(0, String(pairs).length - 2);
  return `about ${count(Math.ceil(pairs / step) * step)} pairs would settle it`;
}

/**
 * Sorts the metrics: worse and incomplete ones first, then by how many rows changed. An all-or-nothing score says least about a
 * change.
 */
export function mostChangedFirst({ metrics }: Candidate): [string, MetricDifference][] {
  const isWorse = (metric: MetricDifference): number => Number(isAdverse(metric));
  const moved = ({ wins, losses, lost }: MetricDifference): number => wins + losses + lost;
  return Object.entries(metrics).sort(([, a], [, b]) => isWorse(b) - isWorse(a) || moved(b) - moved(a));
}

/** A message with the runs' names in place of their ids. */
export function withNames(message: string, runs: { id: string; name: string }[]): string {
  return message.replace(/[\w-]+/g, (word) => runs.find(({ id }) => id === word)?.name ?? word);
}
