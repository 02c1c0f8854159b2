/** The report's table of rows, with its search and filters. */
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { columnsOf } from "../../../results/rows.ts";
import { scoreBand, slicedMetricName } from "../../../stats/score-band.ts";
import type { ReportPage } from "../../page.ts";
import { Section } from "../components/layout.tsx";
import { Select, useSearch } from "../components/search.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count, plural } from "../format.ts";
import { COUNTERPARTS, INPUTS, RowDetail, Score } from "./row-detail.tsx";
import { TableRow } from "./table-row.ts";

type Props = Pick<ReportPage, "summary" | "rows">;

const PREVIEW_LENGTH = 300;

export function Rows({ summary, rows: { lines, clippedAt } }: Props): VNode {
  const total = summary.summary_metrics.row_count!;
  const whole = lines.length === total;
  const rows = useMemo(() => {
    const mapped = columnsOf(summary.run.spec);
    return lines.map((json, i) => new TableRow(json, mapped, whole ? i + 1 : undefined));
  }, [lines]);
  const columns = useMemo(() => tableColumns(summary, rows), [rows]);
  const filters = useMemo(() => filtersOf(summary, rows), [rows]);
  const [filter, setFilter] = useState(0);
  const [found, searchBox] = useSearch(filters[filter]!.rows, searchText, "Search rows");

  const note = [
    whole
      ? `All ${plural(total, "row")}.`
      : `${count(rows.length)} of ${plural(total, "row")}: the worst on each metric, the first failures and an even sample.`,
    clippedAt && `Texts are cut at ${count(clippedAt)} characters.`,
    (!whole || clippedAt) && "The whole table is in result.json.",
    found.length < rows.length && `${count(found.length)} shown.`,
  ];
  const options = filters.map(({ name }) => name);
  return (
    <Section
      title="Rows"
      note={note.filter(Boolean).join(" ")}
      tools={[
        options.length > 1 && (
          <Select label="Filter" options={options} chosen={filter} onChoose={setFilter} />
        ),
        searchBox,
      ]}
    >
      <Table
        items={found}
        columns={columns}
        empty="No row matches."
        detail={{
          title: ({ label }) => `Row ${label}`,
          body: (row) => <RowDetail summary={summary} row={row} />,
        }}
      />
    </Section>
  );
}

function searchText(row: TableRow): string {
  return row
    .columns()
    .map(([, text]) => text)
    .join("\n");
}

function tableColumns({ statistics }: Props["summary"], rows: TableRow[]): Column<TableRow>[] {
  const known = [INPUTS, ["response"], COUNTERPARTS].flatMap(
    (alike) => alike.find((column) => rows.some((row) => row.has(column))) ?? [],
  );
  const own = rows[0]!.columns(Object.keys(statistics)).map(([column]) => column);
  const texts = known.length > 0 ? known : own.filter((column) => column !== "id").slice(0, 3);
  return [
    { head: "id", style: "name", value: ({ label }) => label },
    ...texts.map((column): Column<TableRow> => ({
      head: column,
      style: "text",
      value: (row) => row.texts(column)[0]?.slice(0, PREVIEW_LENGTH),
    })),
    ...Object.entries(statistics).map(([name, figures]): Column<TableRow> => ({
      head: name,
      style: "number",
      value: (row) => row.score(name),
      cell: (row) => <Score {...row.outcome(name)} figures={figures} />,
    })),
  ];
}

/** The filters to offer: only those that some row passes. */
function filtersOf(
  { statistics, run }: Props["summary"],
  rows: TableRow[],
): { name: string; rows: TableRow[] }[] {
  const metrics = Object.keys(statistics);
  const having = (status: string): TableRow[] =>
    rows.filter((row) => metrics.some((metric) => row.status(metric) === status));
  const sliceOf = (row: TableRow, column: string): string => {
    const metric = slicedMetricName(column);
    if (!metrics.includes(metric) || (metric === column && (run.spec.columns?.[column] || row.has(column))))
      return row.texts(column).join(", ").slice(0, 60);
    const score = row.score(metric);
    return score === null ? "" : scoreBand(score, statistics[metric]!.range);
  };
  const slices = (run.spec.slice_by ?? []).flatMap((column) =>
    [...Map.groupBy(rows, (row) => `${column}: ${sliceOf(row, column) || "(none)"}`)]
      .map(([name, rows]) => ({ name, rows }))
      .sort((a, b) => a.name.localeCompare(b.name)),
  );
  return [
    { name: "All rows", rows },
    { name: "With a failure", rows: having("failed") },
    { name: "Not applicable", rows: having("not_applicable") },
    ...slices,
  ].filter(({ rows }) => rows.length > 0);
}
