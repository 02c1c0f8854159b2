/** Per-class precision, recall and F1, and the confusion matrix, for the `classification` metric. */
import type { Extras } from "../metric.ts";

/** The matrix grows with the square of the classes, and each slice has its own. */
const MAX_MATRIX_CLASSES = 200;

export interface Pair {
  expected: string;
  /** Null for a response that is none of the classes. */
  predicted: string | null;
  rows: number;
}

interface Cell {
  row: number;
  column: number | undefined;
  rows: number;
}

interface ClassScores {
  label: string;
  precision: number;
  recall: number;
  f1: number;
  support: number;
}

const NO_AVERAGES = { macro_precision: null, macro_recall: null, macro_f1: null };

export const NO_CLASS_REPORT: Extras = {
  summary: NO_AVERAGES,
  statistics: {
    per_class: null,
    confusion: null,
    note:
      "Only the accuracy is given: there were too many different pairs of reference and response to count. " +
      "If the responses are free text, list the classes under `labels`.",
  },
};

/** Follows scikit-learn's definitions, with `zero_division=0`. */
export function classReport(
  pairs: readonly Pair[],
  labels: readonly string[],
  classOf: (label: string) => string,
): Extras {
  if (pairs.length === 0) return { summary: NO_AVERAGES, statistics: { per_class: null, confusion: null } };

  const places = new Map(labels.map((label, place) => [classOf(label), place]));
  const cells = pairs.map(({ expected, predicted, rows }): Cell => ({
    row: places.get(classOf(expected))!,
    column: predicted === null ? undefined : places.get(classOf(predicted)),
    rows,
  }));

  const perClass = scoreClasses(cells, labels);
  const macro = (score: "precision" | "recall" | "f1"): number =>
    perClass.reduce((sum, scores) => sum + scores[score], 0) / perClass.length;
  return {
    summary: { macro_precision: macro("precision"), macro_recall: macro("recall"), macro_f1: macro("f1") },
    statistics: { per_class: perClass, ...confusion(cells, labels) },
  };
}

function scoreClasses(cells: readonly Cell[], labels: readonly string[]): ClassScores[] {
  const tallies = labels.map((label) => ({ label, right: 0, predicted: 0, support: 0 }));
  for (const { row, column, rows } of cells) {
    tallies[row]!.support += rows;
    if (column !== undefined) tallies[column]!.predicted += rows;
    if (column === row) tallies[row]!.right += rows;
  }
  return tallies.map(({ label, right, predicted, support }) => ({
    label,
    precision: right && right / predicted,
    recall: right && right / support,
    f1: right && (2 * right) / (predicted + support),
    support,
  }));
}

function confusion(cells: readonly Cell[], labels: readonly string[]): Record<string, unknown> {
  if (labels.length > MAX_MATRIX_CLASSES) {
    return { confusion: null, note: `The confusion matrix is left out past ${MAX_MATRIX_CLASSES} classes.` };
  }
  const matrix = labels.map(() => labels.map(() => 0));
  const unlisted = labels.map(() => 0);
  for (const { row, column, rows } of cells) {
    if (column === undefined) unlisted[row]! += rows;
    else matrix[row]![column]! += rows;
  }
  return { confusion: { labels, matrix, unlisted } };
}
