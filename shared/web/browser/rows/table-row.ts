/** Reads a line of `metrics_table` as the metrics did: through the spec's `columns`, chat logs included. */
import { sortedKeys } from "../../../dataset/rows/cell-text.ts";
import type { ColumnMap, Row } from "../../../dataset/rows/row.ts";
import { callsOf } from "../../../metrics/tools/read-calls.ts";
import { storedRow } from "../../../results/rows.ts";
import { unlessFailed } from "../../../util/errors.ts";
import { type Cells, parseVerbatim, stringifyExact } from "../../../util/json.ts";
import { textOf } from "../format.ts";

export const PREVIEW_LENGTH = 300;

export interface RowOutcome {
  score: number | null;
  status: string;
  /** The reason for a row without a score, else the judge's explanation. */
  comment: string | undefined;
  /** The metric's other columns. */
  details: [string, unknown][];
}

export class TableRow {
  readonly label: string;
  readonly #json: string;
  /** The row as the metrics read it. */
  readonly read: Row;

  /** `position` is the row's place in its result, from 0. A report that holds only some rows does not know it. */
  constructor(json: string, columns: ColumnMap | undefined, position: number | undefined) {
    this.#json = json;
    this.read = storedRow(json, position ?? 0, columns);
    this.label = this.read.id() ?? (position === undefined ? "no id" : `#${position + 1}`);
  }

  /** The file's name for a column. */
  pathOf(column: string): string {
    return this.read.pathOf(column);
  }

  has(column: string): boolean {
    return this.read.has(column);
  }

  /** The column's text, or each of its texts. Any other value is given as JSON. */
  texts(column: string): string[] {
    const asJson = (): string[] => [
      textOf(parseVerbatim(stringifyExact(sortedKeys(this.read.exact(column)))), 2),
    ];
    return unlessFailed(() => this.read.texts(column)) ?? unlessFailed(asJson) ?? [];
  }

  /** The start of a column for a table's cell: its text, or else its tool calls. */
  preview(column: string): string | undefined {
    const isText = unlessFailed(() => this.read.texts(column)) !== undefined;
    const calls = isText ? undefined : unlessFailed(() => callsOf(this.read, column));
    const text = calls?.map(({ name, parameters }) => `${name} ${stringifyExact(parameters)}`).join(" → ");
    return (text || this.texts(column)[0])?.slice(0, PREVIEW_LENGTH);
  }

  failure(metric: string): { code: string; detail: string } | undefined {
    if (this.status(metric) !== "failed") return undefined;
    const [code = "", ...detail] = textOf(this.read.cells[`${metric}/reason`]).split(": ");
    return { code, detail: detail.join(": ") };
  }

  score(metric: string): number | null {
    return this.read.cells[`${metric}/score`] as number | null;
  }

  status(metric: string): string {
    return (this.read.cells[`${metric}/status`] as string | undefined) ?? "scored";
  }

  outcome(metric: string): RowOutcome {
    const own = Object.entries(this.read.cells)
      .filter(([column]) => column.startsWith(`${metric}/`))
      .map(([column, value]) => [column.slice(metric.length + 1), value] as const);
    const { score: _, status: __, reason, explanation, ...details } = Object.fromEntries(own);
    const comment = [reason, explanation].filter((text) => text != null).map((text) => textOf(text));
    return {
      score: this.score(metric),
      status: this.status(metric),
      comment: comment.join("\n") || undefined,
      details: Object.entries(details),
    };
  }

  /** The columns as text, with numbers as they were written, apart from those of some metrics. */
  columns(metrics: string[] = []): [string, string][] {
    return Object.entries(parseVerbatim(this.#json) as Cells)
      .filter(([column]) => !metrics.some((metric) => column.startsWith(`${metric}/`)))
      .map(([column, value]) => [column, textOf(value, 2)]);
  }
}
