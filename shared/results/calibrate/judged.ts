/** Reads what calibration needs of a metric's rows: a few numbers each, so that new labels need no second pass. */
import { cellText } from "../../dataset/rows/cell-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { caseKeysFor, NO_CASE_KEY } from "../../scoring/case-key.ts";
import { Refusal } from "../../util/errors.ts";
import { Numbering } from "../../util/numbering.ts";
import { didYouMean } from "../../util/validate.ts";
import { forEachRow, rowCountOf, type StoredResult } from "../rows.ts";
import type { Summary } from "../summary.ts";
import { type OrderEffect, type PositionBias, positionBias } from "./bias.ts";
import { CHOICES, labelOf } from "./labels.ts";

/** The arrays have an item for each row of the result, which is NaN where the row has none. */
export interface Judged {
  summary: Summary;
  metric: string;
  isPairwise: boolean;
  scores: Float64Array;
  /** The response's length in characters; for a pair, minus the baseline's. */
  lengths: Float64Array;
  /** The number of the row's case. */
  groups: Uint32Array;
  positionBias: PositionBias | null;
  /** The labels in the column that was named, by position. */
  columnLabels: Map<number, number>;
}

export async function readJudged(
  result: StoredResult,
  metric: string,
  labelColumn?: string,
): Promise<Judged> {
  const { summary } = result;
  if (!Object.hasOwn(summary.statistics, metric)) {
    const hint = didYouMean(metric, Object.keys(summary.statistics));
    throw new Refusal("not_found", `run ${summary.run.id} has no metric ${JSON.stringify(metric)}${hint}`);
  }
  const isPairwise = Object.hasOwn(summary.summary_metrics, `${metric}/candidate_model_win_rate`);
  const rows = rowCountOf(result);
  const [scores, lengths, groups] = [new Float64Array(rows), new Float64Array(rows), new Uint32Array(rows)];
  const columnLabels = new Map<number, number>();
  const orderEffects: OrderEffect[] = [];
  const caseKeyOf = caseKeysFor(summary.run.spec, labelColumn === undefined ? [] : [labelColumn]);
  const cases = new Numbering(rows);
  await forEachRow(result, (row) => {
    const key = caseKeyOf(row);
    const group = (groups[row.index] = cases.numberOf(key === NO_CASE_KEY ? -1 - row.index : key));
    const score = row.cells[`${metric}/score`];
    scores[row.index] = typeof score === "number" ? score : NaN;
    lengths[row.index] = lengthOf(row, isPairwise);
    const label = labelColumn === undefined ? undefined : labelOf(row, labelColumn, isPairwise);
    if (label !== undefined) columnLabels.set(row.index, label);

    const [first, second] = ["candidate", "baseline"].map((side) =>
      CHOICES.get(row.cells[`${metric}/${side}_first`] as string),
    );
    if (first !== undefined && second !== undefined) orderEffects.push({ effect: first - second, group });
  });
  return {
    summary,
    metric,
    isPairwise,
    scores,
    lengths,
    groups,
    columnLabels,
    positionBias: positionBias(orderEffects),
  };
}

function lengthOf(row: Row, isPairwise: boolean): number {
  const columns = isPairwise ? ["response", "baseline_model_response"] : ["response"];
  if (!columns.every((column) => row.has(column))) return NaN;
  const [own = 0, other = 0] = columns.map((column) => cellText(row, column).length);
  return own - other;
}
