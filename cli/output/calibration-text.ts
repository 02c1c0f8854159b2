/** Formats a calibration for the terminal. */
import type { Calibration, ClassAgreement } from "../../shared/results/calibrate/calibrate.ts";
import { sampleText } from "../../shared/results/sample.ts";
import { count, decimal } from "../../shared/util/number-text.ts";
import { columns } from "./terminal.ts";

type Line = [name: string, value: number | null, interval?: [number, number] | null, note?: string];

const NO_CLASSES =
  "Scores and labels are not classes on one scale, so there is no accuracy. For pass or fail labels, add --threshold.";

export function calibrationText(calibration: Calibration): string {
  const { metric, labels, run, sample, rows, agreement } = calibration;
  const table = linesOf(calibration).map(([name, value, interval, note = ""]) => [
    name,
    decimal(value),
    interval?.map(decimal).join(" to ") ?? "",
    note,
  ]);
  return [
    `${metric} against ${labels} in run ${[run, sampleText(sample)].filter(Boolean).join(", ")}: ${count(rows.labelled)} labelled rows, ` +
      `${count(rows.unlabelled)} unlabelled, ${count(rows.unscored)} labelled but not scored`,
    columns([["", "value", "95% interval", ""], ...table], "lrr"),
    agreement ? confusionTable(agreement) : NO_CLASSES,
  ].join("\n\n");
}

function linesOf({
  agreement,
  position_bias: position,
  length_bias: length,
  means,
  ...rest
}: Calibration): Line[] {
  const lines: (Line | null)[] = [
    agreement && ["agreement", agreement.accuracy, agreement.accuracy_ci95],
    agreement && ["balanced accuracy", agreement.balanced_accuracy],
    agreement && ["kappa", agreement.kappa],
    agreement && ["quadratic kappa", agreement.quadratic_kappa],
    ["Pearson", rest.pearson],
    ["Spearman", rest.spearman],
    position && ["same in both orders", position.consistency],
    position && ["position bias", position.bias, position.ci95, "above 0 favours the first"],
    length && ["length bias", length.bias, length.ci95, "above 0 scores length higher than the labels do"],
    ["judge's mean", means.judge, null, "all scored rows"],
    ["labels' mean", means.labels, null, "labelled rows"],
    means.corrected && [
      "corrected mean",
      means.corrected.mean,
      means.corrected.ci95,
      "if the labelled rows are a random sample",
    ],
  ];
  return lines.filter((line) => line !== null);
}

function confusionTable({ confusion: { labels, counts } }: ClassAgreement): string {
  const rows = counts.map((row, i) => [String(labels[i]), ...row.map(count)]);
  return columns([["label \\ judge", ...labels.map(String)], ...rows], "l".padEnd(labels.length + 1, "r"));
}
