/** What `latency` and `cost` share: an amount that a row used, of which less is better. */
import type { Row } from "../../dataset/rows/row.ts";
import { quantileOf } from "../../stats/quantiles.ts";
import { RowFailure } from "../../util/errors.ts";
import type { ComputedMetric } from "../metric.ts";

const AMOUNT = /^\+?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** Undefined if the column is absent or empty. */
export function amountIn(row: Row, column: string): number | undefined {
  const text = row.has(column) ? row.text(column).trim() : "";
  if (text === "") return undefined;
  if (!AMOUNT.test(text)) throw new RowFailure("not_a_number", `${column} is not a number of 0 or more`);
  return Number(text);
}

export function requireAmount(row: Row, column: string): number {
  const amount = amountIn(row, column);
  if (amount === undefined) throw new RowFailure("missing_column", column);
  return amount;
}

/** The signature is empty, since what was used compares between any two models. */
export function amountMetric(
  columns: Pick<ComputedMetric, "inputs" | "eitherInput">,
  amountOf: (row: Row) => number,
): ComputedMetric {
  return {
    kind: "computed",
    ...columns,
    better: "lower",
    signature: {},
    hasQuantiles: true,
    score: amountOf,
    summarize: ({ sketch }) => ({
      summary: {
        p50: sketch ? quantileOf(sketch, 0.5) : null,
        p95: sketch ? quantileOf(sketch, 0.95) : null,
      },
    }),
  };
}
