import type { VNode } from "preact";
import type { ReportPage, SliceTable } from "../../page.ts";
import { extentOf } from "../charts/scale.ts";
import { count } from "../format.ts";
import { EstimateCell } from "../parts/estimate.tsx";
import { Section } from "../parts/layout.tsx";
import { type Column, Table } from "../parts/table.tsx";

type Group = SliceTable["groups"][number];

export function Slices({ summary, table }: Pick<ReportPage, "summary"> & { table: SliceTable }): VNode {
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
      cell: ({ estimates }) => <EstimateCell {...estimates[i]!} range={range} against={overall} />,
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
          { head: column, style: "name", value: ({ value }) => value },
          { head: "Rows", style: "number", value: ({ rows }) => rows },
          ...metricColumns,
        ]}
      />
    </Section>
  );
}
