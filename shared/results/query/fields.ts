/** The fields of the index. Each is one number for every row, and holds a text only as its hash. */
import { cellText } from "../../dataset/rows/cell-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { caseKeysFor, NO_CASE_KEY } from "../../scoring/case-key.ts";
import { NO_VALUE, slicesByScore, sliceValueOf } from "../../scoring/totals-builder.ts";
import { scoreBand, slicedMetricName } from "../../stats/score-band.ts";
import { unlessFailed } from "../../util/errors.ts";
import { hashOf } from "../../util/hash.ts";
import { numberOf } from "./conditions.ts";
import type { Table } from "./table.ts";

export interface Field {
  /** Names the field in the cache and on disk. */
  key: string;
  /** NaN is for a row without a value. */
  readerFor(table: Table): (row: Row) => number;
  /** The value of every row, if the table's summary tells it. Such a field is not indexed. */
  constantIn?(table: Table): number | undefined;
}

/** An outcome is one of these, or else the hash of a failure's code. */
export const SCORED = -1;
export const NOT_APPLICABLE = -2;

/** Other columns that are indexed without being asked for: so many of those that start out this short. */
const SHORT_COLUMNS = { count: 4, length: 24 };

export const hashOfText = (text: string): number => hashOf([text]);

export const ID: Field = { key: "id", readerFor: () => (row) => hashOfCell(row, "id", (text) => text) };

/** Orders cases at random, and alike in every run. */
export const CASE: Field = {
  key: "case",
  readerFor({ spec, version }) {
    const keyOf = caseKeysFor(spec);
    return (row) => {
      const key = keyOf(row);
      return key === NO_CASE_KEY ? hashOf([version, String(row.index)]) : key;
    };
  },
};

export function scoreField(metric: string): Field {
  const column = `${metric}/score`;
  return { key: `score ${metric}`, readerFor: () => (row) => (row.cells[column] as number | null) ?? NaN };
}

export function outcomeField(metric: string): Field {
  const [score, status, reason] = [`${metric}/score`, `${metric}/status`, `${metric}/reason`];
  const read = ({ cells }: Row): number => {
    if (typeof cells[score] === "number") return SCORED;
    if (cells[status] === "failed") return hashOfText(String(cells[reason]).split(":", 1)[0]!);
    return cells[status] === "not_applicable" ? NOT_APPLICABLE : NaN;
  };
  return {
    key: `outcome ${metric}`,
    readerFor: () => read,
    constantIn: ({ metrics }) =>
      metrics.find(({ name }) => name === metric)?.isAlwaysScored ? SCORED : undefined,
  };
}

/** The slice that the summary counted the row in. */
export function sliceField(column: string): Field {
  return {
    key: `slice ${column}`,
    readerFor(table) {
      const metric = table.metrics.find(({ name }) => name === slicedMetricName(column));
      if (!metric) return (row) => hashOfText(sliceValueOf(row, column));
      const scoreOf = scoreField(metric.name).readerFor(table);
      const bandOf = (score: number): string =>
        Number.isNaN(score) ? NO_VALUE : scoreBand(score, metric.range);
      return (row) =>
        hashOfText(slicesByScore(row, column) ? bandOf(scoreOf(row)) : sliceValueOf(row, column));
    },
  };
}

/** A column's value, for equality. */
export function valueField(column: string): Field {
  return { key: `value ${column}`, readerFor: () => (row) => hashOfCell(row, column, comparable) };
}

/** A column's number, also if a CSV file gave it as text. */
export function numberField(column: string): Field {
  const read = (row: Row): number => {
    const cell = unlessFailed(() => row.get(column));
    return typeof cell === "number" ? cell : typeof cell === "string" ? numberOf(cell.trim()) : NaN;
  };
  return { key: `number ${column}`, readerFor: () => read };
}

/** The hashes of the cells that equal a typed value: that text, and the number that it spells. */
export function hashesOf(value: string): number[] {
  const digits = value.replace(/^[-+0.]+|e.*|\./gi, "").length;
  const number = /^-?\d+$/.test(value) && digits > 15 ? value : String(numberOf(value));
  return [hashOfText(value), hashOf([number, "number"])];
}

/** As in slices, values that look alike are equal. */
export function comparable(text: string): string {
  return text.trim().normalize();
}

/** The fields that a table's first scan reads along, so that the usual queries need no other. */
export function usualFields({ metrics, spec }: Table, first: Row): Field[] {
  const short = Object.entries(first.cells)
    .filter(([name]) => !name.includes("/") && name !== "id")
    .filter(([, cell]) => typeof cell !== "object" && String(cell as string).length <= SHORT_COLUMNS.length)
    .slice(0, SHORT_COLUMNS.count);
  return [
    ID,
    ...metrics.flatMap(({ name, isAlwaysScored }) => [
      scoreField(name),
      ...(isAlwaysScored ? [] : [outcomeField(name)]),
    ]),
    ...(spec.slice_by ?? []).map(sliceField),
    ...short.flatMap(([name, cell]) => [
      valueField(name),
      ...(Number.isNaN(numberOf(String(cell))) ? [] : [numberField(name)]),
    ]),
  ];
}

function hashOfCell(row: Row, column: string, fold: (text: string) => string): number {
  const cell = unlessFailed(() => row.get(column));
  if (cell === undefined) return column === "id" && row.id() !== undefined ? hashOfText(row.id()!) : NaN;
  const text = cellText(row, column);
  return typeof cell === "number" ? hashOf([text, "number"]) : hashOfText(fold(text));
}
