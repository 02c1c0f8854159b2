/** The table of a run's or a monitor's rows: their texts and a score for each metric. */
import type { VNode } from "preact";
import type { ColumnMap } from "../../../dataset/rows/row.ts";
import type { Column } from "../components/table.tsx";
import { COUNTERPARTS, INPUTS } from "./row-content.tsx";
import { RowDetail, type Scales, Score } from "./row-detail.tsx";
import { RowsTable, type RowsTableProps } from "./rows-table.tsx";
import { TableRow } from "./table-row.ts";

interface Props extends Omit<RowsTableProps<TableRow>, "read" | "columns" | "detail"> {
  scales: Scales;
  /** From `columnsOf`. */
  mapping?: ColumnMap;
  /** Columns to show after the id, such as `timestamp`. */
  leading?: Column<TableRow>[];
}

export function ScoredRows({ scales, mapping, leading = [], ...table }: Props): VNode {
  return (
    <RowsTable
      {...table}
      read={(json, position) => new TableRow(json, mapping, position)}
      columns={(rows) => [
        {
          head: "id",
          style: "name",
          sort: rows.some((row) => row.has("id")) ? "id" : undefined,
          value: ({ label }) => label,
        },
        ...leading,
        ...textColumns(rows, scales),
        ...scoreColumns(scales),
      ]}
      detail={{
        title: ({ label }) => `Row ${label}`,
        body: (row) => <RowDetail row={row} scales={scales} />,
      }}
    />
  );
}

function textColumns(rows: TableRow[], scales: Scales): Column<TableRow>[] {
  const known = [
    INPUTS,
    ["response", "predicted_trajectory"],
    [...COUNTERPARTS, "reference_trajectory"],
  ].flatMap((alike) => alike.find((column) => rows.some((row) => row.has(column))) ?? []);
  const own = rows[0]?.columns(Object.keys(scales)).map(([column]) => column) ?? [];
  const texts = known.length > 0 ? known : own.filter((column) => column !== "id").slice(0, 3);
  return texts.map((column) => ({
    head: column,
    style: "text",
    sort: column,
    value: (row) => row.preview(column),
  }));
}

function scoreColumns(scales: Scales): Column<TableRow>[] {
  return Object.entries(scales).map(([name, figures]) => ({
    head: name,
    style: "number",
    sort: name,
    cell: (row) => <Score {...row.outcome(name)} figures={figures} />,
  }));
}
