/** The source of a report that is opened as a file: the rows that the file holds, under the server's conditions. */
import { cellText } from "../../../dataset/rows/cell-text.ts";
import { badCondition, comparisonOf, numberOf, parseCondition } from "../../../results/query/conditions.ts";
import { NO_VALUE, sliceValueOf, slicesByScore } from "../../../scoring/totals-builder.ts";
import { scoreBand, slicedMetricName } from "../../../stats/score-band.ts";
import { foldText } from "../../../util/normalize.ts";
import type { ColumnMap } from "../../../dataset/rows/row.ts";
import { sortedBy } from "../components/table.tsx";
import type { Scales } from "./row-detail.tsx";
import type { RowsSource } from "./source.ts";
import { TableRow } from "./table-row.ts";

interface Embedded {
  lines: string[];
  /** True if these are all of the result's rows. */
  isWhole: boolean;
  scales: Scales;
  mapping: ColumnMap | undefined;
}

export function embeddedRows({ lines, isWhole, scales, mapping }: Embedded): RowsSource {
  const rows = lines.map((json, i) => new TableRow(json, mapping, i));
  const searched: string[] = [];
  const searchText = (row: TableRow): string =>
    (searched[row.read.index] ??= foldText(
      row
        .columns()
        .map(([, text]) => text)
        .join("\n"),
      true,
    ));
  return {
    key: "embedded",
    async page({ search, where, sort }, start, size) {
      const words = foldText(search, true).split(/\s+/).filter(Boolean);
      const tests = where.map((text) => testOf(text, scales));
      const found = rows.filter(
        (row) => tests.every((test) => test(row)) && words.every((word) => searchText(row).includes(word)),
      );
      const column = sort.replace(/^-/, "");
      const valueOf = (row: TableRow): string | number | null =>
        Object.hasOwn(scales, column) ? row.score(column) : cellText(row.read, column) || null;
      const sorted = sort ? sortedBy(found, valueOf, column === sort ? 1 : -1) : found;
      const positions = sorted.slice(start, start + size).map((row) => row.read.index);
      return {
        lines: positions.map((i) => lines[i]!),
        positions: isWhole ? positions : undefined,
        total: found.length,
      };
    },
  };
}

function testOf(text: string, scales: Scales): (row: TableRow) => boolean {
  const { isSlice, column, operator, value } = parseCondition(text);
  if (!isSlice && Object.hasOwn(scales, column)) {
    const meets = comparisonOf(operator, numberOf(value));
    return (row) => meets(row.score(column) ?? NaN);
  }
  if (operator !== "=" && operator !== "!=")
    throw badCondition(text, "this file compares only scores by size");
  return (row) =>
    (isSlice ? [sliceOf(row, column, scales)] : valuesOf(row, column, scales)).includes(value) ===
    (operator === "=");
}

function sliceOf(row: TableRow, column: string, scales: Scales): string {
  const metric = slicedMetricName(column);
  if (!Object.hasOwn(scales, metric) || !slicesByScore(row.read, column))
    return sliceValueOf(row.read, column);
  const score = row.score(metric);
  return score === null ? NO_VALUE : scoreBand(score, scales[metric]!.range);
}

function valuesOf(row: TableRow, column: string, scales: Scales): (string | undefined)[] {
  const [, name = "", part] = /^(.*)\/(status|failure)$/s.exec(column) ?? [];
  const metrics = Object.keys(scales).filter((metric) => name === "*" || name === metric);
  if (metrics.length === 0) return [cellText(row.read, column)];
  return metrics.map((metric) => (part === "status" ? row.status(metric) : row.failure(metric)?.code));
}
