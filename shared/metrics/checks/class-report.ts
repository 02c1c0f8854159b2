/** Per-class precision, recall and F1, and the confusion matrix, for the `classification` metric. */
import type { Extras } from "../metric.ts";

const MAX_MATRIX_CLASSES = 200;
/** Each slice has its own figures, so these bound those of all slices together. */
const MAX_IN_SLICES = { cells: 100_000, classes: 10_000 };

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
  copies = 1,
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
    statistics:
      copies * labels.length > MAX_IN_SLICES.classes
        ? {
            per_class: null,
            confusion: null,
            note: "With this many slices and classes, only the averages are given.",
          }
        : { per_class: perClass, ...confusion(cells, labels, copies) },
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

function confusion(
  cells: readonly Cell[],
  labels: readonly string[],
  copies: number,
): Record<string, unknown> {
  if (labels.length > MAX_MATRIX_CLASSES) {
    return { confusion: null, note: `The confusion matrix is left out past ${MAX_MATRIX_CLASSES} classes.` };
  }
  if (copies * labels.length ** 2 > MAX_IN_SLICES.cells) {
    return { confusion: null, note: "With this many slices and classes, the confusion matrix is left out." };
  }
  const matrix = labels.map(() => labels.map(() => 0));
  const unlisted = labels.map(() => 0);
  for (const { row, column, rows } of cells) {
    if (column === undefined) unlisted[row]! += rows;
    else matrix[row]![column]! += rows;
  }
  return { confusion: { labels, matrix, unlisted } };
}
