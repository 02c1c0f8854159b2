/** The spec's `trials`: makes several rows of each of the dataset's, so that the model answers each that many times. */
import { Row } from "../dataset/rows/row.ts";
import type { Spec } from "../spec/spec.ts";
import { TRIAL } from "./case-key.ts";

export function trialsOf({ trials = 1 }: Spec): number {
  return trials;
}

export function withTrials(rows: Iterable<Row>, spec: Spec): Iterable<Row> {
  const { trials, columns } = spec;
  if (trials === undefined) return rows;
  return Iterator.from(rows).flatMap((row) =>
    Array.from({ length: trials }, (_, trial) => {
      const copy = new Row(row.cells, row.index * trials + trial, columns, row.origin);
      copy.set(TRIAL, trial);
      return copy;
    }),
  );
}
