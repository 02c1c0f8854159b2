/** Chooses a sample's cases, and says in which round each row of the dataset is taken. */
import { splitIntoBatches, START } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import { caseKeysFor, NO_CASE_KEY } from "../../scoring/case-key.ts";
import { trialsOf } from "../../scoring/trials.ts";
import type { Spec } from "../../spec/spec.ts";
import { roundsOf } from "../../stats/sequential.ts";
import { Refusal } from "../../util/errors.ts";
import { hashOf } from "../../util/hash.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { count } from "../../util/number-text.ts";

export const READ_SIZE = { bytes: MEGABYTE, rows: Infinity };
/** Memory holds a few numbers for each row. */
const MAX_ROWS = 10_000_000;

export interface SampledRows {
  /** For each row of the dataset, its round. It is past the last for a row that is never taken. */
  roundOfRow: Uint8Array;
  /** The table's rows after each round, and if it held the whole dataset. Both count trials. */
  sizes: number[];
  of: number;
}

/** Cases are taken in the order of their keys' hashes, so a larger sample holds a smaller, whatever the file's order. */
export async function chooseSample(jsonl: AsyncIterable<Uint8Array>, spec: Spec): Promise<SampledRows> {
  const hashes = await hashesOf(jsonl, spec);
  const cases = hashes.toSorted();
  let distinct = 0;
  for (const hash of cases) if (distinct === 0 || hash !== cases[distinct - 1]) cases[distinct++] = hash;
  const rounds = typeof spec.sample === "number" ? [Math.min(spec.sample, distinct)] : roundsOf(distinct);
  const lastHashes = rounds.map((size) => cases[size - 1]!);

  const roundOfRow = new Uint8Array(hashes.length);
  const rows = new Int32Array(rounds.length + 1);
  hashes.forEach((hash, row) => {
    const round = lastHashes.findLastIndex((last) => last < hash) + 1;
    roundOfRow[row] = round;
    rows[round]!++;
  });
  let taken = 0;
  const sizes = rounds.map((_, round) => (taken += rows[round]! * trialsOf(spec)));
  return { roundOfRow, sizes, of: hashes.length * trialsOf(spec) };
}

async function hashesOf(jsonl: AsyncIterable<Uint8Array>, spec: Spec): Promise<Float64Array> {
  const keyOf = caseKeysFor(spec);
  const hashes: number[] = [];
  for await (const raw of splitIntoBatches(jsonl, START, READ_SIZE)) {
    if (raw.to.row > MAX_ROWS)
      throw new Refusal("too_many_rows", `a sample is drawn from ${count(MAX_ROWS)} rows at most`);
    for (const row of readRows(raw, spec.columns)) {
      const key = keyOf(row);
      // A key is hashed again because those of ids that count up are not quite evenly spread.
      hashes.push(hashOf([key === NO_CASE_KEY ? `row ${row.index}` : String(key), "sample"]));
    }
  }
  return Float64Array.from(hashes);
}
