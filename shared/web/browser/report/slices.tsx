/** The report's table of means for each value of a `slice_by` column. */
import type { VNode } from "preact";
import type { Scores } from "../../../results/summary.ts";
import type { Range } from "../../../stats/interval.ts";
import type { Estimate, SliceTable } from "../../page.ts";
import { IntervalMark } from "../charts/interval-mark.tsx";
import { extentOf } from "../charts/scale.ts";
import { Section } from "../components/layout.tsx";
import { type Column, Table } from "../components/table.tsx";
import { between, count, decimal } from "../format.ts";
import { inSlice, withStatus } from "../rows/conditions.ts";
import { Count, ToRows } from "./count.tsx";

type Group = SliceTable["groups"][number];

export function Slices({ summary, table }: { summary: Scores; table: SliceTable }): VNode {
  const { column, values, groups } = table;
  const title = `By ${column}`;
  if (values === null) return <Section title={title} note="This column has too many values to slice by." />;

  const metricColumns = Object.keys(summary.statistics).map((name, i): Column<Group> => {
    const overall = summary.summary_metrics[`${name}/mean`];
    const ends = groups.flatMap(({ estimates }) => [estimates[i]!.mean, ...(estimates[i]!.ci95 ?? [])]);
    const range = extentOf([overall, ...ends]);
    return {
      head: name,
      value: ({ estimates }) => estimates[i]!.mean,
      cell: ({ estimates, value }) => (
        <EstimateCell
          {...estimates[i]!}
          whereFailed={[inSlice(column, value), withStatus(name, "failed")]}
          range={range}
          against={overall}
        />
      ),
    };
  });
  const partial =
    groups.length < values ? ` The largest ${count(groups.length)} of ${count(values)} groups.` : "";
  return (
    <Section
      title={title}
      note={`Each mean with its 95% interval; the line is the mean of all rows.${partial}`}
    >
      <Table
        items={groups}
        pageSize={10}
        columns={[
          {
            head: column,
            style: "name",
            value: ({ value }) => value,
            cell: ({ value }) => (
              <span title={value}>
                <ToRows where={[inSlice(column, value)]}>{value}</ToRows>
              </span>
            ),
          },
          {
            head: "Rows",
            style: "number",
            value: ({ rows }) => rows,
            cell: ({ rows, value }) => <Count rows={rows} where={[inSlice(column, value)]} />,
          },
          ...metricColumns,
        ]}
      />
    </Section>
  );
}

interface EstimateCellProps extends Estimate {
  range: Range;
  against?: number | null;
  whereFailed: string[];
}

/** A mean in a table, never without the number of rows that failed. */
function EstimateCell({ mean, ci95, failed, range, against, whereFailed }: EstimateCellProps): VNode {
  return (
    <div class="estimate-cell" title={ci95 ? `95% interval ${between(ci95)}` : undefined}>
      <span>{decimal(mean)}</span>
      <IntervalMark value={mean} interval={ci95} range={range} against={against} />
      {failed > 0 && (
        <small class="bad">
          <ToRows where={whereFailed}>{count(failed)} failed</ToRows>
        </small>
      )}
    </div>
  );
}
