/** Exports a result as JUnit XML. */
import type { StoredResult } from "../rows.ts";
import { sampleText } from "../sample.ts";
import { isIncomplete, type Summary } from "../summary.ts";
import { firstFailedRows } from "./failed-rows.ts";

interface TestCase {
  name: string;
  message: string;
  outcome?: "failure" | "error" | "skipped";
}

const SHOWN_ROWS = 100;
const NOT_IN_XML = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;

/** The file has a failure or an error exactly when `run` exits with a status other than 0. */
export async function* junit(result: StoredResult): AsyncGenerator<string> {
  const { summary } = result;
  const outcome = isIncomplete(summary) ? "error" : "skipped";
  const failedRows = (await firstFailedRows(result, SHOWN_ROWS)).map(({ label, reasons }): TestCase => ({
    name: `row ${label}`,
    message: reasons.map((reason) => reason.join(": ")).join("\n"),
    outcome,
  }));
  const suites = Object.entries({
    run: [runCase(summary)],
    gate: gateCases(summary),
    metrics: metricCases(summary),
    failed_rows: failedRows,
  }).filter(([, cases]) => cases.length > 0);
  const name = [summary.metadata.experiment, summary.metadata.experiment_run ?? summary.run.id].filter(
    Boolean,
  );
  yield [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${escaped(name.join(" / "))}" ${counts(suites.flatMap(([, cases]) => cases))}>`,
    ...suites.flatMap(([suite, cases]) => [
      `  <testsuite name="${suite}" ${counts(cases)}>`,
      ...cases.map((test) => `    ${element(suite, test)}`),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}

function runCase(summary: Summary): TestCase {
  const { error, failed_rows } = summary.run;
  const message = error?.message ?? `${failed_rows} of ${summary.summary_metrics.row_count} rows failed`;
  return { name: "complete", message, outcome: isIncomplete(summary) ? "error" : undefined };
}

function gateCases({ gate }: Summary): TestCase[] {
  const checks = (gate?.checks ?? []).map(({ metric, rule, passed, detail }): TestCase => ({
    name: `${metric} ${rule}`,
    message: detail,
    outcome: passed ? undefined : "failure",
  }));
  return gate?.error
    ? [...checks, { name: "baseline", message: gate.error.message, outcome: "error" }]
    : checks;
}

function metricCases({ statistics, summary_metrics, run }: Summary): TestCase[] {
  const sample = sampleText(run.sample);
  return Object.entries(statistics).map(([name, { scored, failed, ci95 }]) => {
    const mean = summary_metrics[`${name}/mean`];
    const interval = ci95 ? ` (95% interval ${ci95.map(precise).join(" to ")})` : "";
    const said = typeof mean === "number" ? `mean ${precise(mean)}${interval}` : "no mean";
    return {
      name,
      message: `${said}; ${scored} scored, ${failed} failed${sample ? `, in ${sample}` : ""}`,
      outcome: scored ? undefined : "skipped",
    };
  });
}

function precise(value: number): string {
  return String(Number(value.toPrecision(6)));
}

function counts(cases: TestCase[]): string {
  const count = (kind: string): number => cases.filter(({ outcome }) => outcome === kind).length;
  return `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
}

function element(suite: string, { name, message, outcome }: TestCase): string {
  const text = escaped(message);
  const body = outcome
    ? `<${outcome} message="${text}">${text}</${outcome}>`
    : `<system-out>${text}</system-out>`;
  return `<testcase classname="evalweir.${suite}" name="${escaped(name)}" time="0">${body}</testcase>`;
}

function escaped(text: string): string {
  return text.replace(NOT_IN_XML, "\uFFFD").replace(/[&<>"'\t\n\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
