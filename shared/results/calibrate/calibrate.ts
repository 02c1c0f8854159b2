/** Calibration: measures how well a judge's scores in a result agree with people's labels. */
import { GroupedValues } from "../../stats/clusters.ts";
import { agreementOf, type Confusion } from "../../stats/agreement.ts";
import { type CorrectedMean, correctedMean } from "../../stats/corrected-mean.ts";
import { pearson, spearman } from "../../stats/correlation.ts";
import type { Interval, Range } from "../../stats/interval.ts";
import { mean, type Moments } from "../../stats/moments.ts";
import { Refusal } from "../../util/errors.ts";
import type { StoredResult } from "../rows.ts";
import type { DescribedStatistics, SampleSize } from "../summary.ts";
import {
  jointOf,
  type Labelled,
  type LengthBias,
  pairwiseLengthBias,
  pointwiseLengthBias,
  type PositionBias,
} from "./bias.ts";
import { type Judged, readJudged } from "./judged.ts";
import { CHOICES, type Labels } from "./labels.ts";

export interface CalibrateOptions {
  metric: string;
  /** The column of people's labels. */
  labels: string;
  /** For pass or fail labels: the score from which a row passes. */
  threshold?: number;
}

/** What `calibrate --json` prints. */
export interface Calibration {
  run: string;
  sample?: SampleSize;
  metric: string;
  labels: string;
  /** `labelled` rows have a label and a score; `unscored` ones have a label and no score. */
  rows: { labelled: number; unlabelled: number; unscored: number };
  /** Null unless scores and labels are classes on one scale. */
  agreement: ClassAgreement | null;
  pearson: number | null;
  spearman: number | null;
  position_bias: PositionBias | null;
  length_bias: LengthBias | null;
  /** `judge` is over all scored rows; `corrected` estimates their mean label, and is null if all have one. */
  means: { judge: number; labels: number; corrected: CorrectedMean | null };
}

export interface ClassAgreement {
  accuracy: number;
  accuracy_ci95: Interval | null;
  balanced_accuracy: number;
  kappa: number | null;
  quadratic_kappa: number | null;
  /** A row for each label, and a column for each verdict of the judge. */
  confusion: Confusion<string | number>;
}

/** Values count as classes if they are multiples of a half, and there are no more than this. */
const MAX_CLASSES = 21;

/** Calibrates against the labels in a column of the result. */
export async function calibrate(result: StoredResult, options: CalibrateOptions): Promise<Calibration> {
  const judged = await readJudged(result, options.metric, options.labels);
  return calibrationOf(judged, { source: options.labels, values: judged.columnLabels }, options.threshold);
}

export function calibrationOf(judged: Judged, labels: Labels, threshold?: number): Calibration {
  const { metric, isPairwise, summary } = judged;
  const { statistics, summary_metrics, run } = summary;
  const { labelled, unlabelled, unscored } = splitByLabel(judged, labels);
  if (labelled.length === 0) {
    throw new Refusal(
      "no_labels",
      `no row of run ${run.id} has both a label in ${labels.source} and a ${metric} score`,
    );
  }
  const { range, better } = statistics[metric]!;
  const joint = jointOf(labelled, ({ score, label }) => [score, label]);
  const sharedRange = range && (labels.areOnScale ?? fitsScale(joint.y, labelled, range)) ? range : undefined;
  const verdicts = threshold === undefined ? labelled : passes(labelled, threshold, better, isPairwise);
  const areClasses = threshold !== undefined || (areSteps(labelled) && (!range || sharedRange));
  const labelRange = threshold === undefined ? sharedRange : ([0, 1] as const);
  return {
    run: run.id,
    sample: run.sample,
    metric,
    labels: labels.source,
    rows: { labelled: labelled.length, unlabelled: unlabelled.moments.n, unscored },
    agreement: areClasses ? classAgreement(verdicts, isPairwise) : null,
    pearson: pearson(joint),
    spearman: spearman(
      labelled.map(({ score }) => score),
      labelled.map(({ label }) => label),
    ),
    position_bias: judged.positionBias,
    length_bias: (isPairwise ? pairwiseLengthBias : pointwiseLengthBias)(labelled),
    means: {
      judge: summary_metrics[`${metric}/mean`]!,
      labels: mean(joint.y)!,
      corrected:
        unlabelled.moments.n > 0
          ? correctedMean(joint, unlabelled.moments, labelRange, { labelled, unlabelled })
          : null,
    },
  };
}

function splitByLabel(
  { scores, lengths, groups }: Judged,
  { values }: Labels,
): { labelled: Labelled[]; unlabelled: GroupedValues; unscored: number } {
  const found = { labelled: [] as Labelled[], unlabelled: new GroupedValues(), unscored: 0 };
  scores.forEach((score, position) => {
    const [label, length, group] = [values.get(position), lengths[position]!, groups[position]!];
    if (Number.isNaN(score)) found.unscored += Number(label !== undefined);
    else if (label === undefined) found.unlabelled.add(score, group);
    else found.labelled.push({ score, label, length: Number.isNaN(length) ? undefined : length, group });
  });
  return found;
}

/**
 * Whether the labels are on the metric's scale. Labels of only 0 and 1 mean pass and fail, even within a wider scale.
 */
function fitsScale({ min, max }: Moments, rows: Labelled[], [low, high]: Range): boolean {
  return min! >= low && max! <= high && !(arePassOrFail(rows) && high - low > 1);
}

function arePassOrFail(rows: Labelled[]): boolean {
  return rows.every(({ label }) => label === 0 || label === 1);
}

function areSteps(rows: Labelled[]): boolean {
  const values = new Set(rows.flatMap(({ score, label }) => [score, label]));
  return values.size <= MAX_CLASSES && values.values().every((value) => Number.isInteger(2 * value));
}

function passes(
  rows: Labelled[],
  threshold: number,
  better: DescribedStatistics["better"],
  isPairwise: boolean,
): Labelled[] {
  if (isPairwise || !arePassOrFail(rows)) {
    throw new Refusal(
      "usage",
      "a threshold goes with a pointwise metric and labels of pass or fail (1 or 0)",
    );
  }
  const meets = (score: number): boolean =>
    better === "higher"
      ? score >= threshold
      : (better === "lower" ? score : Math.abs(score - better.near)) <= threshold;
  return rows.map((row) => ({ ...row, score: Number(meets(row.score)) }));
}

function classAgreement(rows: Labelled[], isPairwise: boolean): ClassAgreement {
  const { accuracy, balancedAccuracy, kappa, quadraticKappa, confusion } = agreementOf(rows);
  const hits = GroupedValues.of(rows, ({ label, score }) => Number(label === score));
  const names = new Map(isPairwise ? CHOICES.entries().map(([name, score]) => [score, name]) : []);
  return {
    accuracy,
    accuracy_ci95: hits.interval([0, 1]),
    balanced_accuracy: balancedAccuracy,
    kappa,
    quadratic_kappa: quadraticKappa,
    confusion: { ...confusion, labels: confusion.labels.map((label) => names.get(label) ?? label) },
  };
}
