/** Agreement between labels and a judge's scores: accuracy, Cohen's kappa and the confusion matrix. */

/** `counts[i][j]` rows have the label `labels[i]` and the score `labels[j]`. */
export interface Confusion<Label = number> {
  labels: Label[];
  counts: number[][];
}

interface Agreement {
  accuracy: number;
  /** The mean recall over the true labels. */
  balancedAccuracy: number;
  /** Cohen's kappa; null when every label and every score is the same value. */
  kappa: number | null;
  /** Kappa with each miss weighted by the square of its size. */
  quadraticKappa: number | null;
  /** Its labels are in ascending order. */
  confusion: Confusion;
}

/** Needs at least one row, and labels and scores with few distinct values. */
export function agreementOf(rows: { label: number; score: number }[]): Agreement {
  const labels = [...new Set(rows.flatMap(({ label, score }) => [label, score]))].sort((a, b) => a - b);
  const counts = labels.map(() => labels.map(() => 0));
  for (const { label, score } of rows) counts[labels.indexOf(label)]![labels.indexOf(score)]!++;
  const recalls = counts.flatMap((row, i) => (total(row) > 0 ? [row[i]! / total(row)] : []));
  return {
    accuracy: total(counts.map((row, i) => row[i]!)) / rows.length,
    balancedAccuracy: total(recalls) / recalls.length,
    kappa: kappa(counts, (i, j) => (i === j ? 0 : 1)),
    quadraticKappa: kappa(counts, (i, j) => (labels[i]! - labels[j]!) ** 2),
    confusion: { labels, counts },
  };
}

function kappa(counts: number[][], cost: (i: number, j: number) => number): number | null {
  const truths = counts.map(total);
  const predictions = counts.map((_, j) => total(counts.map((row) => row[j]!)));
  const costOf = (rows: (i: number, j: number) => number): number =>
    total(counts.flatMap((row, i) => row.map((_, j) => cost(i, j) * rows(i, j))));
  const byChance = costOf((i, j) => truths[i]! * predictions[j]!) / total(truths);
  return byChance === 0 ? null : 1 - costOf((i, j) => counts[i]![j]!) / byChance;
}

function total(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
