/** A batch's case records: the few numbers for each row from which the aggregator adds up cases, without the table. */
import type { Row } from "../dataset/rows/row.ts";
import type { MetricInfo, Outcome } from "../metrics/metric.ts";
import type { Spec } from "../spec/spec.ts";
import { hashOf } from "../util/hash.ts";
import { caseKeysFor, NO_CASE_KEY } from "./case-key.ts";
import { type Slicer, slicerFor } from "./totals-builder.ts";

export const sliceKeyOf = (value: string): number => hashOf([value]);

/**
 * The records are columns of float64, one after another: the case keys, each metric's scores with NaN for none, and
 * each `slice_by` column's `sliceKeyOf`.
 */
export class CaseRecords {
  readonly #keyOf: (row: Row) => number;
  readonly #keys: number[] = [];
  readonly #slices: { sliceOf: Slicer; keys: number[] }[];

  constructor(spec: Spec, metrics: MetricInfo[]) {
    this.#keyOf = caseKeysFor(spec);
    this.#slices = (spec.slice_by ?? []).map((column) => ({ sliceOf: slicerFor(column, metrics), keys: [] }));
  }

  get hasKeys(): boolean {
    return this.#keys.some((key) => key !== NO_CASE_KEY);
  }

  add(row: Row, outcomes: Outcome[]): void {
    this.#keys.push(this.#keyOf(row));
    for (const { sliceOf, keys } of this.#slices) keys.push(sliceKeyOf(sliceOf(row, outcomes)));
  }

  finish(scores: ArrayLike<number>[]): Float64Array {
    const columns = [this.#keys, ...scores, ...this.#slices.map(({ keys }) => keys)];
    const records = new Float64Array(columns.length * this.#keys.length);
    columns.forEach((column, i) => records.set(column, i * this.#keys.length));
    return records;
  }
}
