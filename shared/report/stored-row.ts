import type { Cells } from "../dataset/json.ts";
import { type ColumnMap, Row } from "../dataset/row.ts";
import type { Spec } from "../spec/spec.ts";

/** What the run generated stands under our own name, whatever the spec maps. */
export function columnsOf({ columns, model, baseline_model, prompt_template }: Spec): ColumnMap | undefined {
  const generated = [
    model && "response",
    baseline_model && "baseline_model_response",
    prompt_template && "prompt",
  ];
  return columns && Object.fromEntries(Object.entries(columns).filter(([ours]) => !generated.includes(ours)));
}

/** A line of `metrics_table`, to be read as the run's metrics read it. `columns` come from `columnsOf`. */
export function storedRow(json: string, index: number, columns: ColumnMap | undefined): Row {
  return new Row(JSON.parse(json) as Cells, index, columns, {
    line: index + 1,
    json,
    data: undefined,
    start: 0,
    end: 0,
    plainNumbers: false,
    textCells: false,
    failure: undefined,
  });
}
