/** Builds the data of a run's report, within a limit of size. */
import { type Scores, slicesBySize, type Summary } from "../results/summary.ts";
import type { FirstReason } from "../stats/first-reasons.ts";
import { clip, clipText } from "./clip.ts";
import { embeddedSize } from "./document.ts";
import type { ReportPage, ReportRows, SliceTable } from "./page.ts";

/** The limit for the figures. With the rows and the bundle, it keeps a report under 5 MB. */
const MAX_FIGURES_BYTES = 1_200_000;
const MAX_SLICE_CELLS = 1500;
const MAX_TEXT = 20_000;
const SHORT_TEXT = 200;

/** What is left out, in this order, until the figures fit. */
const REDUCTIONS: [what: string, drop: (page: ReportPage) => Partial<ReportPage>][] = [
  [
    "the figures per class",
    (page) => withStatistics(page, { per_class: null, confusion: null, per_field: null }),
  ],
  ["the slices", () => ({ slices: [] })],
  ["the distributions", (page) => withStatistics(page, { distribution: [] })],
  ["the end of long texts", shortenTexts],
];

export function reportPage(
  { slices = {}, ...summary }: Summary,
  firstReasons: FirstReason[],
  rows: ReportRows,
): ReportPage {
  const metrics = Object.keys(summary.statistics);
  let page: ReportPage = {
    kind: "report",
    summary,
    slices: Object.entries(slices).map(([column, groups]) => sliceTable(column, groups, metrics)),
    firstReasons: firstReasons.map(([code, reason, ...metric]) => [
      code,
      clipText(reason, MAX_TEXT),
      ...metric,
    ]),
    leftOut: [],
    rows: { lines: [] },
  };
  for (const [what, drop] of REDUCTIONS) {
    const size = embeddedSize(page);
    if (size <= MAX_FIGURES_BYTES) break;
    const smaller = { ...page, ...drop(page) };
    if (embeddedSize(smaller) < size) page = { ...smaller, leftOut: [...page.leftOut, what] };
  }
  return { ...page, rows };
}

/** A column's largest slices, with only the figures that the report shows. */
export function sliceTable(
  column: string,
  groups: Record<string, Scores> | null,
  metrics: string[],
): SliceTable {
  if (!groups) return { column, values: null, groups: [] };
  const largest = slicesBySize(groups);
  return {
    column,
    values: largest.length,
    groups: largest.slice(0, MAX_SLICE_CELLS / metrics.length).map(({ value, rows, ...scores }) => ({
      value,
      rows,
      estimates: metrics.map((name) => {
        const { ci95, failed } = scores.statistics[name]!;
        return { mean: scores.summary_metrics[`${name}/mean`] ?? null, ci95, failed };
      }),
    })),
  };
}

function withStatistics({ summary }: ReportPage, blanks: object): Partial<ReportPage> {
  const statistics = Object.entries(summary.statistics).map(([name, figures]) => {
    const present = Object.entries(blanks).filter(([key]) => key in figures);
    return [name, { ...figures, ...Object.fromEntries(present) }] as const;
  });
  return { summary: { ...summary, statistics: Object.fromEntries(statistics) } };
}

function shortenTexts({ summary, firstReasons }: ReportPage): Partial<ReportPage> {
  const { spec, dataset, labels } = summary.run;
  const run = { ...summary.run, ...(clip({ spec, dataset, labels }, SHORT_TEXT) as object) };
  const shorten = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? clipText(value, 2 * SHORT_TEXT) : value;
  return JSON.parse(JSON.stringify({ summary: { ...summary, run }, firstReasons }, shorten)) as ReportPage;
}
