/** Exports a result's summary as Markdown, for a pull request or a CI job's page. */
import { count, decimal, decimalBeside, signed } from "../../util/number-text.ts";
import { adjustmentNote, intervalName, intervalText } from "../compare/wording.ts";
import { baselineTitle, comparisonsIn } from "../gate/gate.ts";
import type { StoredResult } from "../rows.ts";
import { sampleText, settledNote } from "../sample.ts";
import { type GateFigures, isShownFigure, type RunStatus, slicesBySize, type Summary } from "../summary.ts";
import { firstFailedRows } from "./failed-rows.ts";

const SHOWN = 20;
const ENDINGS: Partial<Record<RunStatus, string>> = { partial: "is partial", cancelled: "was cancelled" };

export async function* markdown(result: StoredResult): AsyncGenerator<string> {
  const { summary } = result;
  const { run, metadata, summary_metrics } = summary;
  const names = [metadata.experiment, metadata.experiment_run, run.id].filter((name) => name !== null);
  const failed = (await firstFailedRows(result, SHOWN)).map(({ label, reasons }) => [
    code(label),
    reasons.map(([metric]) => code(metric)).join(", "),
    code(reasons[0]![1]),
  ]);
  const rows = sampleText(run.sample) ?? `${summary_metrics.row_count} rows`;
  const blocks = [
    `## Evaluation ${names.map(code).join(" / ")}`,
    `The run ${ENDINGS[run.status] ?? run.status}: ${rows}, ${run.failed_rows} with failures.`,
    run.error && table(["Stopped by", "Cause"], [[code(run.error.code), code(run.error.message)]]),
    ...gateBlocks(summary),
    metricsTable(summary),
    extrasTable(summary),
    ...sliceTables(summary),
    table(["Failed row", "Metrics", "First reason"], failed),
    run.failed_rows > SHOWN && `These are the first ${SHOWN} failed rows.`,
  ];
  yield `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function gateBlocks({ gate, statistics }: Summary): string[] {
  if (!gate) return [];
  const outcome = (passed: boolean): string => (passed ? "passed" : "**failed**");
  const compared = gate.checks.flatMap(({ passed, metric, figures }) => {
    if (!figures) return [];
    const distance = typeof statistics[metric]?.better === "object" ? ", distance from the best score" : "";
    return [[outcome(passed), code(metric) + distance, ...figureCells(figures)]];
  });
  const others = gate.checks
    .filter(({ figures }) => !figures)
    .map(({ passed, metric, rule, detail }) => [outcome(passed), code(metric), code(rule), code(detail)]);
  if (gate.error) others.push([outcome(false), "", code(gate.error.code), code(gate.error.message)]);

  const baseline = baselineTitle(gate);
  const comparisons = comparisonsIn(gate);
  const interval = intervalName(comparisons).replace(/^./, (first) => first.toUpperCase());
  return [
    `**Gate ${gate.passed ? "passed" : "failed"}**${baseline ? ` against run ${code(baseline)}` : ""}`,
    settledNote(gate),
    gate.warning ? `**Warning:** ${code(gate.warning)}` : "",
    table(["Check", "Metric", "Baseline", "Candidate", "Difference", interval, "Pairs", "Verdict"], compared),
    adjustmentNote(comparisons),
    table(["Check", "Metric", "Rule", "Detail"], others),
  ];
}

function figureCells(figures: GateFigures): string[] {
  const { baseline, candidate, difference, pairs, at_worst, verdict, remark } = figures;
  const lost = at_worst > 0 ? `, with ${count(at_worst)} failed or missing at their worst` : "";
  return [
    decimalBeside(baseline),
    decimalBeside(candidate),
    signed(difference),
    intervalText(figures),
    count(pairs) + lost,
    remark ? `${verdict}, ${remark}` : verdict,
  ];
}

function metricsTable({ statistics, summary_metrics }: Summary): string {
  const rows = Object.entries(statistics).map(([name, metric]) => [
    code(name),
    decimal(summary_metrics[`${name}/mean`]),
    metric.ci95?.map(decimal).join(" to ") ?? "-",
    decimal(metric.corpus),
    ...[metric.scored, metric.not_applicable, metric.failed].map(String),
  ]);
  return table(["Metric", "Mean", "95% interval", "Corpus", "Scored", "Not applicable", "Failed"], rows);
}

function extrasTable({ summary_metrics }: Summary): string {
  const extras = Object.entries(summary_metrics).filter(
    ([key]) => !/^row_count$|\/(mean|std)$/.test(key) && isShownFigure(key, summary_metrics),
  );
  return table(
    ["Figure", "Value"],
    extras.map(([key, value]) => [code(key), decimal(value)]),
  );
}

function sliceTables({ slices = {}, statistics }: Summary): string[] {
  const names = Object.keys(statistics);
  return Object.entries(slices).map(([column, groups]) => {
    const rows = slicesBySize(groups ?? {}).map(({ value, rows, summary_metrics, statistics }) => [
      code(value),
      String(rows),
      ...names.map((name) => {
        const { failed } = statistics[name]!;
        return decimal(summary_metrics[`${name}/mean`]) + (failed > 0 ? ` (${failed} failed)` : "");
      }),
    ]);
    const more = rows.length > SHOWN ? `\n\nAnd ${rows.length - SHOWN} smaller slices.` : "";
    return table([code(column), "Rows", ...names.map(code)], rows.slice(0, SHOWN)) + more;
  });
}

function table(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/**
 * Puts a user's text in a code span, the one place where GitHub ignores links, mentions and HTML. Escapes `|`, which
 * would still end the cell.
 */
function code(text: string): string {
  const line = text
    .slice(0, 500)
    .toWellFormed()
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ")
    .replace(/(\\?)\|/g, (_, backslash: string) => (backslash ? "\\ \\|" : "\\|"));
  const fence = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)));
  return fence.length > 1 || line === "" ? `${fence} ${line} ${fence}` : `\`${line}\``;
}
