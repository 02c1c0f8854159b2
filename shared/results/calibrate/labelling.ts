/** What labelling on a run's page needs: what the judge was asked, the labels to choose from, a random sample, and the disagreements. */
import { qualities } from "../../metrics/judge/qualities.ts";
import { badnessOf } from "../../metrics/metric.ts";
import { TopK } from "../../stats/top-k.ts";
import { hashOf } from "../../util/hash.ts";
import type { Judged } from "./judged.ts";
import { CHOICES, type Labels } from "./labels.ts";

const MAX_STEPS = 11;
const SAMPLE_SIZE = 1000;
const GUIDANCE = ["metric_definition", "criteria", "rating_rubric", "template"];

/** The options that tell the judge what to look for, and so the person too. */
export function guidanceOf({ summary, metric, isPairwise }: Judged): Record<string, unknown> {
  const entry = summary.run.spec.metrics?.find((one) => (one.name ?? one.metric) === metric);
  const prebuilt = qualities.find(({ name }) => name === entry?.metric.replace(/^pairwise_/, ""));
  const options = { ...(isPairwise ? { criteria: prebuilt?.criteria } : prebuilt), ...entry };
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => GUIDANCE.includes(key) && value),
  );
}

export interface LabelScale {
  choices: { name: string; label: number }[];
  /** False for pass or fail, which stands in for a scale that a person cannot choose from. */
  isOwn: boolean;
}

/** The metric's own scale if it has a few whole steps, else pass or fail. */
export function labelScaleOf({ summary, metric, isPairwise }: Judged): LabelScale {
  if (isPairwise) return { choices: [...CHOICES].map(([name, label]) => ({ name, label })), isOwn: true };
  const { range, better } = summary.statistics[metric]!;
  const steps = range?.every(Number.isInteger) ? range[1] - range[0] + 1 : Infinity;
  const isPassOrFail = steps === 2 && range![0] === 0 && better === "higher";
  if (steps > MAX_STEPS || isPassOrFail)
    return { choices: ["fail", "pass"].map((name, label) => ({ name, label })), isOwn: isPassOrFail };
  const labels = Array.from({ length: steps }, (_, step) => range![0] + step);
  return { choices: labels.map((label) => ({ name: String(label), label })), isOwn: true };
}

/**
 * The positions of scored rows, in a random order that is fixed for the run. Any start of it is a random sample, as
 * the corrected mean requires, and everyone who labels the run goes on from where the last one stopped.
 */
export function sampleToLabel({ scores, summary }: Judged): number[] {
  const first = new TopK(SAMPLE_SIZE);
  scores.forEach((score, position) => {
    if (!Number.isNaN(score)) first.offer(hashOf([summary.run.id, String(position)]), position, 0);
  });
  return first.finish().map(({ offset }) => offset);
}

export interface Disagreement {
  position: number;
  label: number;
  score: number;
}

/**
 * The rows whose score is at least half a step from their label, the furthest first. For pass or fail on another
 * scale, they are those that passed with a score worse than the judge's mean, or failed with a better one.
 */
export function disagreementsOf(
  { scores, summary, metric }: Judged,
  { values, areOnScale }: Labels,
): Disagreement[] {
  const { better } = summary.statistics[metric]!;
  const middle = badnessOf(summary.summary_metrics[`${metric}/mean`]!, better);
  const gapOf = ({ label, score }: Disagreement): number =>
    areOnScale ? Math.abs(score - label) : (badnessOf(score, better) - middle) * (label === 1 ? 1 : -1);
  return [...values]
    .map(([position, label]) => ({ position, label, score: scores[position]! }))
    .filter((row) => (areOnScale ? gapOf(row) >= 0.5 : gapOf(row) > 0))
    .sort((a, b) => gapOf(b) - gapOf(a));
}
