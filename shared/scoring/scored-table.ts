/** Turns a batch's outcomes into rows of `metrics_table` and their totals. */
import { TableWriter } from "../dataset/jsonl/table-writer.ts";
import type { Row } from "../dataset/rows/row.ts";
import { METRIC_COLUMNS, type MetricInfo, type Outcome } from "../metrics/metric.ts";
import type { Totals } from "../stats/totals.ts";
import type { RowListener } from "./row-scorer.ts";
import { TotalsBuilder } from "./totals-builder.ts";

export interface ScoredPart {
  /** Finished rows of `metrics_table`. */
  bytes: Uint8Array;
  totals: Totals;
  scores: Float64Array[];
}

export class ScoredTable implements RowListener {
  readonly #writer: TableWriter;
  readonly #totals: TotalsBuilder;
  /** For each metric, the JSON text that begins each of its columns: `,"NAME/`. */
  readonly #prefixes: string[];

  constructor(metrics: MetricInfo[], sliceBy: string[], inputBytes: number) {
    const names = metrics.map(({ name }) => name);
    this.#writer = new TableWriter(2 * inputBytes, names, METRIC_COLUMNS);
    this.#totals = new TotalsBuilder(metrics, sliceBy);
    this.#prefixes = names.map((name) => `,${JSON.stringify(name).slice(0, -1)}/`);
  }

  add(row: Row, outcomes: Outcome[]): void {
    this.#writer.beginRow(row, outcomes);
    for (let i = 0; i < outcomes.length; i++) {
      const outcome = outcomes[i]!;
      if (outcome.status === "scored" && !outcome.details) this.#writer.score(i, outcome.score);
      else this.#writer.members(cellsOf(this.#prefixes[i]!, outcome));
    }
    this.#writer.endRow();
    this.#totals.add(row, outcomes, this.#writer.length);
  }

  finish(): ScoredPart {
    return { bytes: this.#writer.finish(), totals: this.#totals.finish(), scores: this.#totals.scores() };
  }
}

function cellsOf(prefix: string, outcome: Outcome): string {
  const columns = columnsOf(outcome);
  let cells = "";
  for (const key in columns) {
    const value = columns[key];
    if (value !== undefined) cells += `${prefix}${JSON.stringify(key).slice(1)}:${JSON.stringify(value)}`;
  }
  return cells;
}

function columnsOf(outcome: Outcome): Record<string, unknown> {
  switch (outcome.status) {
    case "scored":
      return { ...outcome.details, score: outcome.score };
    case "not_applicable":
      return { ...outcome.details, score: null, status: outcome.status, reason: outcome.reason };
    case "failed":
      return { score: null, status: outcome.status, reason: `${outcome.code}: ${outcome.detail}` };
  }
}
