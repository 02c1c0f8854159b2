/** Reads a result into a few numbers for each row, so that large runs can be compared in memory. */
import type { Row } from "../../dataset/rows/row.ts";
import { promptColumn } from "../../scoring/case-key.ts";
import { sliceValueOf } from "../../scoring/totals-builder.ts";
import type { Spec } from "../../spec/spec.ts";
import { slicedMetricName } from "../../stats/score-band.ts";
import { Refusal } from "../../util/errors.ts";
import { forEachRow, rowCountOf, type StoredResult } from "../rows.ts";
import type { Summary } from "../summary.ts";
import { cellText } from "../../dataset/rows/cell-text.ts";
import { hashOf } from "../../util/hash.ts";
import { remembered } from "../../util/process-state.ts";
import type { RowKeys } from "./row-keys.ts";

const MAX_COMPARED_ROWS = 10_000_000;

/** The values in a column of scores for rows that have none. */
export const FAILED = NaN;
export const NOT_APPLICABLE = Infinity;

export interface ScoreTable {
  result: StoredResult;
  keys: Float64Array;
  /** The rows' `detailOf`, read when first needed; 0 until then. */
  details: Float64Array;
  /** Hashes of the group column; 0 for a row with no value. */
  groups: Float64Array | undefined;
  scores: Map<string, Float64Array>;
  fingerprints: Fingerprints;
  slices: SliceColumn[];
}

export interface SliceColumn {
  column: string;
  /** Each value's code. */
  values: Map<string, number>;
  /** By row. */
  codes: Uint16Array;
}

export async function readScores(
  result: StoredResult,
  metrics: string[],
  rowKeys: RowKeys,
  fingerprints: Fingerprints,
  { groupBy, withSlices }: { groupBy?: string; withSlices?: boolean },
): Promise<ScoreTable> {
  const { id, spec } = result.summary.run;
  const size = rowCountOf(result);
  if (size > MAX_COMPARED_ROWS) {
    throw new Refusal("too_many_rows", `runs of up to ${MAX_COMPARED_ROWS} rows compare; ${id} has ${size}`);
  }
  const keys = new Float64Array(size);
  const groups = groupBy === undefined ? undefined : new Float64Array(size);
  const columns = metrics
    .filter((name) => Object.hasOwn(result.summary.statistics, name))
    .map((name) => ({ name, score: `${name}/score`, status: `${name}/status`, all: new Float64Array(size) }));
  const slices = (withSlices ? slicedColumns(result.summary) : []).map((column) => ({
    column,
    values: new Map<string, number>(),
    codes: new Uint16Array(size),
  }));

  await forEachRow(result, (row) => {
    const { cells, index } = row;
    keys[index] = rowKeys.keyOf(row, spec);
    fingerprints.offer(row, keys[index], spec);
    for (const { score, status, all } of columns) {
      all[index] =
        (cells[score] as number | null) ?? (cells[status] === "not_applicable" ? NOT_APPLICABLE : FAILED);
    }
    for (const { column, values, codes } of slices)
      codes[index] = remembered(values, sliceValueOf(row, column), () => values.size);
    const group = groups && cellText(row, groupBy!).trim().normalize();
    if (group) groups[index] = hashOf([group]);
  });
  const scores = new Map(columns.map(({ name, all }) => [name, all]));
  return { result, keys, details: new Float64Array(size), groups, scores, fingerprints, slices };
}

/** Leaves out slices of scores, which would show only that extreme scores return to the mean. */
export function slicedColumns({ slices = {}, statistics }: Summary): string[] {
  return Object.keys(slices).filter(
    (column) => slices[column] && !Object.hasOwn(statistics, slicedMetricName(column)),
  );
}

/** Columns that two runs of one dataset must share. The prompt is not one, since it is often what is being tested. */
export const FINGERPRINTED_COLUMNS = ["reference", "source"];
const WANTED_ROWS = 1000;
const MAX_ROWS = 20_000;
const WANTED_PROMPTS = 200;
const MAX_PROMPTS = 4000;
const MAX_WORDS = 1000;

/** Hashes of some rows' texts, which show whether the rows that were paired are the same cases. */
export class Fingerprints {
  /** By column and row. */
  readonly hashes = new Map(FINGERPRINTED_COLUMNS.map((column) => [column, new Map<number, number>()]));
  /** The words of the prompt, by row. */
  readonly words = new Map<number, Set<string>>();
  readonly #keysBelow: number;
  readonly #promptsBelow: number;
  #room = 2 * MAX_ROWS;

  /**
   * Samples the rows with the lowest keys. Keys are 53-bit hashes, so the sample is random and the same in every run.
   */
  constructor(results: StoredResult[]) {
    const sizes = results.map(rowCountOf);
    this.#keysBelow = 2 ** 53 * Math.min(WANTED_ROWS / Math.min(...sizes), MAX_ROWS / Math.max(...sizes));
    this.#promptsBelow = this.#keysBelow * (WANTED_PROMPTS / WANTED_ROWS);
  }

  offer(row: Row, key: number, spec: Spec): void {
    if (key >= this.#keysBelow || this.#room-- <= 0) return;
    for (const [column, hashes] of this.hashes) {
      // Spaces and quotes change with the file's format, as when a CSV cell holds a list.
      const text = cellText(row, column)
        .normalize()
        .replace(/[\s"']/g, "");
      if (text !== "") hashes.set(row.index, hashOf([text]));
    }
    // The last prompt of a conversation depends on the responses before it.
    if (key >= this.#promptsBelow || this.words.size === MAX_PROMPTS || row.has("history")) return;
    const prompt = cellText(row, promptColumn(row, spec)).toLowerCase();
    const words = new Set(prompt.replace(/\p{Ideographic}/gu, " $& ").match(/[\p{L}\p{M}\p{N}]+/gu));
    if (words.size > 0 && words.size <= MAX_WORDS) this.words.set(row.index, words);
  }
}
