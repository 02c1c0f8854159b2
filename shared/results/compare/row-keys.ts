/** Chooses the columns that identify the same row in every run. */
import type { Row } from "../../dataset/rows/row.ts";
import { variablesOf } from "../../dataset/rows/template.ts";
import type { Spec } from "../../spec/spec.ts";
import { Refusal } from "../../util/errors.ts";
import { type StoredResult, tableRows } from "../rows.ts";
import { cellText } from "../../dataset/rows/cell-text.ts";
import { hashOf } from "../../util/hash.ts";
import { isOutputColumn, MEASUREMENT, promptColumn, QUESTIONS } from "../../scoring/case-key.ts";

/** One way to identify a row. */
export interface RowKeys {
  columns: string[];
  /** False if the columns hold only the expected answer, which different rows may well share. */
  identifying: boolean;
  /** True for the `id` or the `group_by` column, whose value names a case. */
  namesCases?: boolean;
  keyOf(row: Row, spec: Spec): number;
  /** Tells apart the rows that share a key, by all their other inputs. */
  detailOf(row: Row, spec: Spec): number;
}

interface Sample {
  spec: Spec;
  rows: Row[];
}

const SAMPLE_ROWS = 1000;
const ANSWERS = ["reference", "reference_trajectory"];
const READ_BY_OUR_NAME = /^(id|custom_id|(original_)?prompt)$/i;

/** The ways to pair these runs' rows, best first. */
export async function rowKeyCandidates(results: StoredResult[], pairBy?: string[]): Promise<RowKeys[]> {
  const samples = await Promise.all(results.map(sampleOf));
  const inAll = (column: string): boolean =>
    samples.every(({ spec, rows }) => rows.some((row) => inputText(row, column, spec) !== ""));
  const variables = samples
    .flatMap(({ spec }) => spec.prompt_template ?? [])
    .map((template) => variablesOf(template).map(({ name }) => name));
  const shared = variables[0]?.filter((name) => variables.every((names) => names.includes(name))) ?? [];
  const isOutput = (column: string): boolean => samples.some(({ spec }) => isOutputColumn(column, spec));
  const inputs = [...new Set([...QUESTIONS, ...shared, ...ANSWERS])].filter(
    (column) => !isOutput(column) && inAll(column),
  );
  const details = [...new Set([...inputs, ...otherInputs(samples).filter(inAll)])];
  const hashOver = (columns: string[]) => (row: Row, spec: Spec) =>
    hashOf(columns.map((column) => inputText(row, column, spec)));
  const by = (columns: string[]): RowKeys => ({
    columns,
    identifying: columns.some((column) => !ANSWERS.includes(column)),
    keyOf: hashOver(columns),
    detailOf: hashOver(details),
  });

  if (pairBy?.length) {
    const missing = pairBy.find((column) => !inAll(column));
    if (missing !== undefined) {
      throw new Refusal(
        "missing_column",
        `not every run has the column ${JSON.stringify(missing)} to pair by`,
      );
    }
    return [{ ...by(pairBy), namesCases: String(pairBy) === "id" }];
  }
  const byInputs = { ...by(inputs), columns: inputs.length > 0 ? inputs : details };
  const byName = (column: string): RowKeys => ({
    ...by([column]),
    namesCases: true,
    keyOf(row, spec) {
      const name = cellText(row, column);
      return name === "" ? byInputs.detailOf(row, spec) : hashOf(["id", name, ""]);
    },
  });
  const names = new Set(["id", declaredGroup(results) ?? "id"]);
  // Fall back on the inputs, since ids may be request ids that are new in every run.
  const ways = [...names.values().filter(inAll).map(byName), ...(byInputs.identifying ? [byInputs] : [])];
  if (ways.length > 0) return ways;
  if (details.length === 0) throw notDistinct();
  return [byInputs];
}

/** The `group_by` of the first run that has one. */
export function declaredGroup(results: StoredResult[]): string | undefined {
  return results.map(({ summary }) => summary.run.spec.group_by).find((column) => column !== undefined);
}

export function notDistinct(): Refusal {
  return new Refusal(
    "rows_not_distinct",
    "the rows have no id, and no input that tells them apart; give each an `id` that is the same in every run",
  );
}

function inputText(row: Row, column: string, spec: Spec): string {
  return cellText(row, column === "prompt" ? promptColumn(row, spec) : column);
}

/** The other columns that may be inputs: not measurements such as a cost, nor a run's constants such as its model. */
function otherInputs(samples: Sample[]): string[] {
  const responses = samples.flatMap(({ rows }) =>
    [...new Set(rows.map((row) => row.pathOf("response")))].map((path) => path.split(/[.[]/)[0]),
  );
  const names = new Set(samples[0]!.rows.flatMap((row) => Object.keys(row.cells)));
  return [...names].filter((name) => {
    if (READ_BY_OUR_NAME.test(name) || responses.includes(name)) return false;
    if (samples.some(({ spec }) => isOutputColumn(name, spec))) return false;
    const values = samples.map(({ rows }) => new Set(rows.map((row) => cellText(row, name))));
    const labelsTheRun = values.every(({ size }) => size === 1) && !values[0]!.isSubsetOf(values[1]!);
    return !labelsTheRun && ![...values[0]!].some((text) => MEASUREMENT.test(text));
  });
}

async function sampleOf(result: StoredResult): Promise<Sample> {
  const sample = { spec: result.summary.run.spec, rows: [] as Row[] };
  for await (const rows of tableRows(result)) {
    for (const row of rows) if (sample.rows.push(row) === SAMPLE_ROWS) return sample;
  }
  return sample;
}
