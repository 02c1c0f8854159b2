/** Strips text from rows, outcomes and totals, for `store_text: false` and for when the retention has passed. */
import { Row } from "../../dataset/rows/row.ts";
import type { Outcome } from "../../metrics/metric.ts";
import { slicesByScore, sliceValueOf } from "../../scoring/totals-builder.ts";
import type { Spec } from "../../spec/spec.ts";
import type { FirstReason } from "../../stats/first-reasons.ts";
import { isScoreBand, slicedMetricName } from "../../stats/score-band.ts";
import type { Group, Totals } from "../../stats/totals.ts";
import { unlessFailed } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { optionsOf } from "../options.ts";

const NOT_KEPT = "(text not kept)";

/** Keeps only the id, the `keep_columns`, and a hash of each other value that the spec slices by. */
export function rowWithoutText(row: Row, id: string, spec: Spec): Row {
  const { keepColumns } = optionsOf(spec);
  const sliced = (spec.slice_by ?? []).filter(
    (column) => !keepColumns.includes(column) && !(namesMetric(column, spec) && slicesByScore(row, column)),
  );
  const cells = [
    ...sliced.map((column) => [column, pseudonym(sliceValueOf(row, column))] as const),
    ...keepColumns.map((column) => [column, unlessFailed(() => cellOf(row, column)) ?? null] as const),
  ];
  return new Row({ id, ...Object.fromEntries(cells) }, row.index);
}

/** Drops explanations and reasons, which may quote the event. */
export function outcomeWithoutText(outcome: Outcome): Outcome {
  switch (outcome.status) {
    case "scored":
      return { ...outcome, details: undefined };
    case "not_applicable":
      return { status: outcome.status, reason: NOT_KEPT };
    case "failed":
      return { ...outcome, detail: NOT_KEPT };
  }
}

/** Safe to apply twice. Drops the categories too, since a classifier's label is its response. */
export function totalsWithoutText(totals: Totals, spec: Spec): Totals {
  const { keepColumns } = optionsOf(spec);
  const slices = totals.slices.map((groups, i) => {
    const column = spec.slice_by![i]!;
    const label = (value: string): string =>
      keepColumns.includes(column) || (namesMetric(column, spec) && isScoreBand(value))
        ? value
        : pseudonym(value);
    return (
      groups && groups.map(([value, group]): [string, Group] => [label(value), withoutCategories(group)])
    );
  });
  const firstReasons = totals.firstReasons.map(([code, , ...metric]): FirstReason => [
    code,
    NOT_KEPT,
    ...metric,
  ]);
  return { ...totals, ...withoutCategories(totals), slices, firstReasons };
}

export function withoutCategories({ rows, tallies }: Group): Group {
  return {
    rows,
    tallies: tallies.map((tally) => ({ ...tally, categories: tally.categories?.length === 0 ? [] : null })),
  };
}

function namesMetric(entry: string, { metrics = [] }: Spec): boolean {
  return metrics.some(({ metric, name = metric }) => name === slicedMetricName(entry));
}

function cellOf(row: Row, column: string): unknown {
  return typeof row.require(column) === "number" ? row.exact(column) : row.get(column);
}

function pseudonym(value: string): string {
  return /^(#[\da-f]{12}|\(none\))$/.test(value) ? value : `#${idOf(value).slice(0, 12)}`;
}
