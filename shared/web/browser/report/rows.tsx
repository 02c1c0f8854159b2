/** The report's table of rows: all of them from the server, or those that the file holds. */
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { columnsOf } from "../../../results/rows.ts";
import type { ReportPage } from "../../page.ts";
import { count, plural } from "../format.ts";
import { isServed } from "../links.ts";
import { inSlice, withStatus } from "../rows/conditions.ts";
import { embeddedRows } from "../rows/embedded.ts";
import type { Filter } from "../rows/rows-table.tsx";
import { ScoredRows } from "../rows/scored-rows.tsx";
import { type RowsSource, servedRows } from "../rows/source.ts";

type Props = Pick<ReportPage, "summary" | "slices" | "rows">;

export const runPath = (id: string): string => `v1/runs/${encodeURIComponent(id)}`;

export function sourceOf({
  summary: { run, statistics, summary_metrics },
  rows: { lines },
}: Props): RowsSource {
  if (isServed) return servedRows(`${runPath(run.id)}/rows`, {}, { exportPath: `${runPath(run.id)}/export` });
  const isWhole = lines.length === summary_metrics.row_count;
  return embeddedRows({ lines, isWhole, scales: statistics, mapping: columnsOf(run.spec) });
}

export function RunRows(props: Props & { source: RowsSource }): VNode {
  const { summary, source } = props;
  return (
    <ScoredRows
      source={source}
      scales={summary.statistics}
      mapping={columnsOf(summary.run.spec)}
      filters={useMemo(() => filtersOf(props), [summary])}
      note={!isServed && <Contents {...props} />}
    />
  );
}

/** Says which rows the file holds, and how to see the rest. */
function Contents({ summary, rows: { lines, clippedAt } }: Props): VNode {
  const total = summary.summary_metrics.row_count!;
  if (lines.length === total && !clippedAt) return <>All {plural(total, "row")}.</>;
  return (
    <>
      {lines.length < total &&
        `This file holds ${count(lines.length)} of ${plural(total, "row")}: the worst on each metric, the first failures and an even sample. Search and filters cover only those. `}
      {clippedAt && `Texts are cut at ${count(clippedAt)} characters. `}
      To see every row in full, run <code>evalweir serve</code> or your deployment's pages, and open{" "}
      <code>/run?id={summary.run.id}</code>. The whole table is in result.json too.
    </>
  );
}

/** Only those that some row passes. */
function filtersOf({ summary: { statistics, run }, slices }: Props): Filter[] {
  const hasSkipped = Object.values(statistics).some(({ not_applicable }) => not_applicable > 0);
  return [
    ...(run.failed_rows > 0 ? [{ name: "With a failure", where: [withStatus("*", "failed")] }] : []),
    ...(hasSkipped ? [{ name: "Not applicable", where: [withStatus("*", "not_applicable")] }] : []),
    ...slices.flatMap(({ column, groups }) =>
      groups
        .map(({ value }) => ({ name: `${column}: ${value}`, where: [inSlice(column, value)] }))
        .sort((a, b) => a.name.localeCompare(b.name)),
    ),
  ];
}
