/** Formats a run's summary and its gate for the terminal. */
import type { FieldScores } from "../../shared/metrics/answers/json-match.ts";
import { adjustmentNote } from "../../shared/results/compare/wording.ts";
import { baselineTitle, comparisonsIn } from "../../shared/results/gate/gate.ts";
import { sampleText, settledNote } from "../../shared/results/sample.ts";
import {
  type GateResult,
  isShownFigure,
  PASS_RATE,
  slicesBySize,
  type Summary,
} from "../../shared/results/summary.ts";
import type { Run } from "../../shared/runs/run.ts";
import { failureLines } from "../../shared/stats/first-reasons.ts";
import { MAX_SLICES } from "../../shared/stats/totals.ts";
import { count, decimal, dollars, duration, plural } from "../../shared/util/number-text.ts";
import { columns } from "./terminal.ts";

const SHOWN_SLICES = 20;
const SHOWN_FIELDS = 10;

export function summaryText(summary: Summary, firstReasons: Run["firstReasons"]): string {
  return [
    headline(summary),
    metricsTable(summary),
    passRatesTable(summary),
    extrasTable(summary),
    ...fieldsTables(summary),
    ...slicesTables(summary),
    versionsNote(summary),
    failuresTable(summary, firstReasons),
    gateText(summary.gate),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function headline({ run, summary_metrics }: Summary): string {
  const rows = summary_metrics.row_count ?? 0;
  const { calls, cached, usd, unconfirmed_usd } = run.usage;
  const seconds = (Date.parse(run.finished_at ?? "") - Date.parse(run.started_at)) / 1000;
  const facts = [
    `${sampleText(run.sample) ?? plural(rows, "row")}${run.finished_at ? ` in ${duration(seconds)}` : " so far"}`,
    run.failed_rows > 0 && `${count(run.failed_rows)} with failures`,
    run.traces_left_out && `${plural(run.traces_left_out, "trace")} with no model call left out`,
    // A resumed run's cache hits include its own earlier calls, so the two counts overlap.
    calls + cached > 0 && `${plural(calls, "model call")} in all`,
    cached > 0 && plural(cached, "cache hit"),
    usd > 0 && (unconfirmed_usd ? `${dollars(usd - unconfirmed_usd)} to ${dollars(usd)}` : dollars(usd)),
  ];
  return `Run ${run.id} ${run.status}: ${facts.filter(Boolean).join(", ")}`;
}

function metricsTable({ statistics, summary_metrics }: Summary): string {
  const range = (ends: [number, number] | null): string => (ends ? ends.map(decimal).join(" to ") : "-");
  const metrics = Object.entries(statistics);
  const cells = metrics.map(([name, metric]) => ({
    metric: name,
    mean: decimal(summary_metrics[`${name}/mean`]),
    "95% interval": range(metric.ci95),
    std: decimal(summary_metrics[`${name}/std`]),
    corpus: metric.corpus === undefined ? "" : decimal(metric.corpus),
    cases: metric.cases === undefined ? "" : count(metric.cases),
    scored: count(metric.scored),
    "n/a": metric.not_applicable > 0 ? count(metric.not_applicable) : "",
    failed: count(metric.failed),
    "mean with failed rows": metric.failed > 0 ? range(metric.bounds) : "",
  }));
  if (cells.length === 0) return "";
  const heads = (Object.keys(cells[0]!) as (keyof (typeof cells)[0])[]).filter((head) =>
    cells.some((row) => row[head]),
  );
  return columns(
    [heads, ...cells.map((row) => heads.map((head) => row[head]))],
    "l".padEnd(heads.length, "r"),
  );
}

/** A row for each metric and kind of rate, and a column for each K. */
function passRatesTable({ summary_metrics }: Summary): string {
  const keys = Object.keys(summary_metrics).filter((key) => PASS_RATE.test(key));
  const rates = new Set(keys.map((key) => key.replace(/\d+$/, "")));
  const shown = keys.filter((key) => isShownFigure(key, summary_metrics));
  const ks = [...new Set(shown.map((key) => Number(PASS_RATE.exec(key)![1])))].toSorted((a, b) => a - b);
  const rows = Array.from(rates, (rate) => [
    `${rate}K`,
    ...ks.map((k) => decimal(summary_metrics[rate + k])),
  ]);
  return rows.length > 0
    ? columns([["trials", ...ks.map((k) => `K=${k}`)], ...rows], "l".padEnd(ks.length + 1, "r"))
    : "";
}

/** The figures that the tables above leave out. For a run that Vertex AI's SDK logged, that is all of them. */
function extrasTable({ summary_metrics, statistics }: Summary): string {
  const shown = new Set(Object.keys(statistics).flatMap((name) => [`${name}/mean`, `${name}/std`]));
  const extras = Object.entries(summary_metrics).filter(
    ([key]) => key !== "row_count" && !shown.has(key) && !PASS_RATE.test(key),
  );
  return columns(
    extras.map(([key, value]) => [key, decimal(value)]),
    "lr",
  );
}

function fieldsTables({ statistics }: Summary): string[] {
  return Object.entries(statistics).map(([name, { per_field }]) => {
    const fields = (per_field ?? []) as FieldScores[];
    const rows = fields
      .slice(0, SHOWN_FIELDS)
      .map(({ field, support, accuracy }) => [field.slice(0, 60), count(support), decimal(accuracy)]);
    const more = fields.length > SHOWN_FIELDS ? `\nand ${fields.length - SHOWN_FIELDS} no less accurate` : "";
    return rows.length > 0
      ? columns([[`field of ${name}`, "values", "accuracy"], ...rows], "lrr") + more
      : "";
  });
}

function slicesTables({ slices = {}, statistics }: Summary): string[] {
  const names = Object.keys(statistics);
  return Object.entries(slices).map(([column, groups]) => {
    if (!groups) return `${column} has more than ${MAX_SLICES} values, so the result has no slices for it.`;
    const rows = slicesBySize(groups).map(({ value, rows, summary_metrics, statistics }) => [
      value.slice(0, 40),
      count(rows),
      ...names.map((name) => {
        const { failed } = statistics[name]!;
        return decimal(summary_metrics[`${name}/mean`]) + (failed > 0 ? ` (${count(failed)} failed)` : "");
      }),
    ]);
    const more = rows.length > SHOWN_SLICES ? `\nand ${rows.length - SHOWN_SLICES} smaller ones` : "";
    return (
      columns(
        [[column, "rows", ...names], ...rows.slice(0, SHOWN_SLICES)],
        "l".padEnd(names.length + 2, "r"),
      ) + more
    );
  });
}

function versionsNote({ run }: Summary): string {
  return Object.entries(run.usage.model_versions ?? {})
    .filter(([, versions]) => versions.length > 1)
    .map(([model, versions]) => `Several versions of ${model} answered in this run: ${versions.join(", ")}.`)
    .join("\n");
}

/** Metrics share a line only if they failed on equally many rows, with the same code and first reason. */
function failuresTable({ statistics }: Summary, reasons: Run["firstReasons"]): string {
  const alike = Map.groupBy(
    failureLines(statistics, reasons),
    ({ code, rows, reason }) => `${code} ${rows} ${reason}`,
  );
  const grouped = [...alike.values()].map((lines) => {
    const { code, rows, reason = "" } = lines[0]!;
    const names = lines.map(({ metric }) => metric);
    const metrics = names.length === Object.keys(statistics).length ? "all" : names.join(", ");
    return [code, count(rows), metrics, reason.slice(0, 120)];
  });
  return grouped.length > 0
    ? columns([["failure", "rows", "metrics", "first reason"], ...grouped], "lr")
    : "";
}

/** A run's gate, with the notes that a comparison gives under its table. */
export function gateText(gate: GateResult | undefined): string {
  if (!gate) return "";
  return [checksText(gate), gate.warning, adjustmentNote(comparisonsIn(gate))].filter(Boolean).join("\n");
}

export function checksText(gate: GateResult): string {
  const against = gate.baseline ? ` against run ${baselineTitle(gate)}` : "";
  const cause = gate.error ? `: ${gate.error.message} (${gate.error.code})` : "";
  const checks = gate.checks.map(({ passed, metric, detail }) => [passed ? "pass" : "FAIL", metric, detail]);
  const verdict = `Gate ${gate.passed ? "passed" : "failed"}${against}${cause}`;
  return [verdict, columns(checks), settledNote(gate)].filter(Boolean).join("\n");
}
