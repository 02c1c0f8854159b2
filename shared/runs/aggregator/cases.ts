/** Finds the rows of a run that are trials of one case, wherever they stand, and adds up their scores by case. */
import { pMapIterable } from "p-map";
import type { Outcome } from "../../metrics/metric.ts";
import { readBytes } from "../../ports/bucket.ts";
import { columnsOf, storedRow } from "../../results/rows.ts";
import { NO_CASE_KEY } from "../../scoring/case-key.ts";
import { CaseRecords, sliceKeyOf } from "../../scoring/case-records.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { CaseTally, type CaseTotals } from "../../stats/case-tally.ts";
import type { Group, Totals } from "../../stats/totals.ts";
import { asFloats } from "../../util/bytes.ts";
import { randomId } from "../../util/hash.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { Numbering } from "../../util/numbering.ts";
import { type Run, workFolder } from "../run.ts";
import { recordsFolder, recordsName } from "../scorer/commit-batch.ts";
import { CaseSums } from "./case-sums.ts";
import { partitioned } from "./partitions.ts";

/** About the memory for one partition's cases. */
const PARTITION_BYTES = 32 * MEGABYTE;
/** A key and its slot in a `Numbering`. */
const BYTES_PER_KEY = 20;

/** Undefined if each row is a case of its own. `parts` are the table's, in order. */
export async function caseTotalsOf(
  runtime: Runtime,
  run: Run,
  totals: Totals,
  parts: string[],
  partitionBytes = PARTITION_BYTES,
): Promise<CaseTotals | undefined> {
  if (totals.hasCaseKeys === false || totals.rows < 2) return undefined;
  const bucket = runtime.bucket(runtime.buckets.work);
  const metrics = totals.tallies.length;
  const width = 1 + metrics + totals.slices.length;
  const stored = await Array.fromAsync(bucket.list(recordsFolder(run.id)));
  const sizes = new Map(stored.map(({ name, size }) => [name, size]));

  /** The first `columns` of all records, in partitions whose cases fit in memory. */
  function split(
    columns: number,
    bytesPerCase: number,
  ): { capacity: number; partitions: ReturnType<typeof partitioned> } {
    const read = async (part: string): Promise<Float64Array> => {
      const size = sizes.get(recordsName(part));
      if (size !== undefined)
        return asFloats(await readBytes(bucket, recordsName(part), { end: (size / width) * columns }));
      const records = recordsOfPart(run, (await readBytes(bucket, part)).toString());
      return records.subarray(0, (records.length / width) * columns);
    };
    const partitions = Math.ceil((totals.rows * bytesPerCase) / partitionBytes);
    const held = Math.min(totals.rows, Math.ceil(partitionBytes / 32 / columns));
    const options = {
      width: columns,
      partitions,
      held,
      bucket,
      prefix: `${workFolder(run.id)}${randomId()}-`,
    };
    return {
      capacity: Math.ceil(totals.rows / partitions),
      partitions: partitioned(pMapIterable(parts, read, { concurrency: 8 }), options),
    };
  }

  // Most runs have no repeats, and their keys alone show that.
  if (!(await hasRepeats(split(1, BYTES_PER_KEY)))) return undefined;

  const talliesOf = ({ tallies }: Group): CaseTally[] => tallies.map(({ moments }) => new CaseTally(moments));
  const all = talliesOf(totals);
  const slices = totals.slices.map(
    (groups) => groups && new Map(groups.map(([value, group]) => [sliceKeyOf(value), talliesOf(group)])),
  );
  const { capacity, partitions } = split(
    width,
    (1 + slices.length) * (BYTES_PER_KEY + CaseSums.bytesPerCase(metrics)),
  );
  const sums = [
    new CaseSums(capacity, metrics, 0, () => all),
    ...slices.flatMap((groups, i) =>
      groups ? new CaseSums(capacity, metrics, 1 + metrics + i, (key) => groups.get(key)) : [],
    ),
  ];
  for await (const pieces of partitions) {
    for await (const records of pieces) for (const each of sums) each.add(records, width);
    for (const each of sums) each.flush();
  }
  return { all, slices: slices.map((groups) => groups && [...groups.values()]) };
}

async function hasRepeats({
  capacity,
  partitions,
}: {
  capacity: number;
  partitions: ReturnType<typeof partitioned>;
}): Promise<boolean> {
  const seen = new Numbering(capacity);
  const isRepeat = (key: number): boolean => key !== NO_CASE_KEY && seen.size > seen.numberOf(key);
  for await (const pieces of partitions) {
    for await (const keys of pieces) if (keys.some(isRepeat)) return true;
    seen.clear();
  }
  return false;
}

/** Makes the records of a batch that has none stored, from its rows of the table. */
function recordsOfPart({ spec, frozen }: Run, part: string): Float64Array {
  const columns = columnsOf(spec);
  const rows = part
    .split("\n")
    .slice(1)
    .map((line, i) => storedRow(line.replace(/,$/, ""), i, columns));
  const scores = frozen!.metrics.map(({ name }) =>
    rows.map(({ cells }) => (cells[`${name}/score`] as number | null) ?? NaN),
  );
  const outcomeOf = (score: number): Outcome =>
    Number.isNaN(score) ? { status: "not_applicable", reason: "no score" } : { status: "scored", score };
  const records = new CaseRecords(spec, frozen!.metrics);
  rows.forEach((row, i) =>
    records.add(
      row,
      scores.map((column) => outcomeOf(column[i]!)),
    ),
  );
  return records.finish(scores);
}
