/** The result that `evaluate` returns, which reads its table from `result.json` on demand. */
import { constants } from "node:buffer";
import { createReadStream, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Comparison, MatrixResult } from "../results/compare/comparison.ts";
import { readResultHead, RESULT_FILE } from "../results/files.ts";
import { tableLines } from "../results/rows.ts";
import type { Summary } from "../results/summary.ts";
import { Refusal } from "../util/errors.ts";
import { parseExact } from "../util/json.ts";

/** A row's cells by column. An integer beyond 2^53 is a bigint. */
// oxlint-disable-next-line no-explicit-any -- only the user knows their columns, and should need no casts
export type TableRow = Record<string, any>;

/** What `result.json` holds. The file, the report and the exports are in the folder `run.output`. */
export interface EvalResult extends Omit<Summary, "summary_metrics"> {
  /** `row_count`, `NAME/mean`, `NAME/std` and what each metric adds. A mean of no scores is null. */
  summaryMetrics: Summary["summary_metrics"];
  /** One row for each of the dataset's, in order; with `sample`, those that were taken. Read from the file on first use. */
  readonly metricsTable: TableRow[];
  /** The same rows one by one, for a table that is too large for memory. */
  rows(): AsyncGenerator<TableRow>;
  /** For a matrix, the variants' results, which hold the figures and the rows. `matrix.choice` says which to ship. */
  runs?: EvalResult[];
  /** For a matrix, their comparison. Null if fewer than two could be compared. */
  comparison?: Comparison | null;
}

/** Finds an integer that needs the slow, exact parser. The many decimals of a score do not. */
const LONG_INTEGER = /(?<![\d.])\d{16}/;

export function resultOf(summary: Summary): EvalResult {
  const { summary_metrics: summaryMetrics, ...rest } = summary;
  const path = join(summary.run.output, RESULT_FILE);
  let table: TableRow[] | undefined;
  return {
    summaryMetrics,
    ...rest,
    get metricsTable() {
      return (table ??= readTable(path));
    },
    async *rows() {
      const { tableStart: start } = await readResultHead(createReadStream(path));
      for await (const lines of tableLines({ summary, table: () => createReadStream(path, { start }) })) {
        for (const line of lines) yield parse(line);
      }
    },
  };
}

export function resultOfMatrix(summary: Summary, { runs, comparison }: MatrixResult): EvalResult {
  const { summary_metrics: summaryMetrics, ...rest } = summary;
  const refuse = (): never => {
    throw new Refusal("usage", "a matrix has no table of its own; read those of its `runs`");
  };
  const result = { summaryMetrics, ...rest, runs: runs.map(resultOf), comparison, rows: refuse };
  // Not enumerable, so that the result can be copied and printed.
  return Object.defineProperty(result, "metricsTable", { get: refuse }) as typeof result & EvalResult;
}

function readTable(path: string): TableRow[] {
  if (statSync(path).size > constants.MAX_STRING_LENGTH) {
    throw new Refusal(
      "table_too_large",
      "a table of over 512 MB is not held in memory; iterate over `rows()`",
    );
  }
  return parse(readFileSync(path, "utf8")).metrics_table as TableRow[];
}

function parse(json: string): TableRow {
  return (LONG_INTEGER.test(json) ? parseExact(json) : JSON.parse(json)) as TableRow;
}
