/** Presents some rows of a run or a monitor as a result, so that the exports of a table can write them. */
import { ObjectNotFound } from "../../ports/bucket.ts";
import { planInference } from "../../scoring/inference.ts";
import { TRIAL } from "../../scoring/case-key.ts";
import type { ExportFormat } from "../../spec/gate.ts";
import { Refusal } from "../../util/errors.ts";
import { type Cells, parseVerbatim } from "../../util/json.ts";
import { remembered } from "../../util/process-state.ts";
import type { RowFilter, RowSet } from "../query/row-set.ts";
import type { Table } from "../query/table.ts";
import type { StoredResult } from "../rows.ts";
import type { Summary } from "../summary.ts";

export interface Selection extends RowFilter {
  sort?: string;
  /** A random sample of this many of the rows that match. */
  sample?: number;
  /** Only the dataset's own columns, so that the export can be evaluated again. */
  inputsOnly?: boolean;
}

const TABLE_FORMATS = ["jsonl", "csv", "bigquery"] as const satisfies ExportFormat[];
const ROWS_PER_READ = 500;

/** `id` names the run or the monitor. */
export async function selectedRows(set: RowSet, id: string, selection: Selection): Promise<StoredResult> {
  const { sort, sample = Infinity, inputsOnly } = selection;
  let rows = await set.select(selection);
  if (inputsOnly) rows = await withoutRepeatedTrials(set, rows);
  rows = await set.sorted(await set.sample(rows, sample), sort);
  const inputReaders = new Map<string, (line: string) => string>();
  async function* table(): AsyncIterable<Uint8Array> {
    for (let at = 0; at < rows.length; at += ROWS_PER_READ) {
      const some = rows.subarray(at, at + ROWS_PER_READ);
      const [lines, tables] = [await set.lines(some).catch(refuseIfRewritten), await set.tablesOf(some)];
      const inputs = (line: string, i: number): string =>
        remembered(inputReaders, tables[i]!.id, () => inputsIn(tables[i]!))(line);
      yield Buffer.from(`${(inputsOnly ? lines.map(inputs) : lines).join("\n")}\n`);
    }
  }
  // The exports of a table read no more of a summary than this.
  const summary = {
    run: { id },
    summary_metrics: { row_count: rows.length },
    statistics: Object.fromEntries(inputsOnly ? [] : set.metrics.map((name) => [name, {}])),
  } as unknown as Summary;
  return { summary, table };
}

export function requireTableFormat(format: ExportFormat): void {
  if (!(TABLE_FORMATS as readonly string[]).includes(format))
    throw new Refusal("usage", `${format} sums up a whole run; export rows as ${TABLE_FORMATS.join(", ")}`);
}

/** Part of the export has gone out already, so it cannot start again. */
function refuseIfRewritten(error: unknown): never {
  if (!(error instanceof ObjectNotFound)) throw error;
  throw new Refusal(
    "conflict",
    "the rows were rewritten or deleted during the export, which is incomplete; try again",
  );
}

/** A run with `trials` repeats each row of its dataset. Keeps the first of those that matched. */
async function withoutRepeatedTrials(set: RowSet, rows: Uint32Array): Promise<Uint32Array> {
  const [table] = await set.tablesOf(rows.subarray(0, 1));
  const trials = table?.spec.trials ?? 1;
  const sourceOf = (row: number): number => Math.floor(row / trials);
  return trials > 1 ? rows.filter((row, i) => i === 0 || sourceOf(row) !== sourceOf(rows[i - 1]!)) : rows;
}

/** Takes from a row what the run added: the metrics' columns, and what a model or a template generated. */
function inputsIn({ spec, metrics }: Table): (line: string) => string {
  const added = new Set([...(planInference(spec)?.generates ?? []), ...(spec.trials ? [TRIAL] : [])]);
  // A model under test may report a context, but more often the dataset gave it.
  added.delete("context");
  const isInput = ([column]: [string, unknown]): boolean =>
    !added.has(column) && !metrics.some(({ name }) => column.startsWith(`${name}/`));
  return (line) => {
    const cells = parseVerbatim(line) as Cells;
    const prompt = added.has("prompt") ? cells.original_prompt : undefined;
    const inputs = Object.fromEntries(Object.entries(cells).filter(isInput));
    return JSON.stringify(prompt == null ? inputs : { ...inputs, prompt });
  };
}
