/** Pairs the rows of two runs by their keys. */
import { forEachRow } from "../rows.ts";
import { Numbering } from "../../util/numbering.ts";
import { notDistinct, type RowKeys } from "./row-keys.ts";
import type { ScoreTable } from "./score-table.ts";

export type Both<T> = readonly [baseline: T, candidate: T];

/**
 * Two runs' rows, grouped into cases. A case usually has one row of each run. It has several if a run repeats the
 * row, and none of one run if it is unpaired.
 */
export interface Pairing {
  tables: Both<ScoreTable>;
  cases: number;
  /** For each row, its case. */
  caseOf: Both<Int32Array>;
  /** For each case, its number of rows. */
  sizes: Both<Int32Array>;
  /** For each case, the group of cases that are not independent of it; undefined if all pairs are. */
  groupOf: Int32Array | undefined;
  paired: number;
}

type Cases = Pick<Pairing, "cases" | "caseOf" | "sizes">;

export function both<A, B>(pair: Both<A>, map: (side: A, place: 0 | 1) => B): Both<B> {
  return [map(pair[0], 0), map(pair[1], 1)];
}

export async function pairRows(tables: Both<ScoreTable>, rowKeys: RowKeys): Promise<Pairing> {
  const byKey = casesByKey(tables);
  const cases = await splitByDetail(tables, byKey, rowKeys);
  const { sizes } = cases;
  let paired = 0;
  let repeated = 0;
  for (let at = 0; at < cases.cases; at++) {
    const pairs = Math.min(sizes[0][at]!, sizes[1][at]!);
    paired += pairs;
    if (sizes[0][at]! > 1 || sizes[1][at]! > 1) repeated += pairs;
  }
  if (!rowKeys.identifying && repeated > paired / 2) throw notDistinct();
  // Rows with one id are not independent, even if their other inputs told them apart.
  const sharesIds = cases !== byKey && rowKeys.namesCases === true;
  const isGrouped = repeated > 0 || sharesIds || tables.some(({ groups }) => groups);
  const groupOf = isGrouped ? groupsOf(tables, cases, sharesIds) : undefined;
  return { tables, ...cases, groupOf, paired };
}

function casesByKey(tables: Both<ScoreTable>): Cases {
  const known = new Numbering(tables[0].keys.length + tables[1].keys.length);
  const caseOf = both(tables, ({ keys }) => {
    const numbers = new Int32Array(keys.length);
    keys.forEach((key, row) => (numbers[row] = known.numberOf(key)));
    return numbers;
  });
  return withSizes(caseOf, known.size);
}

/**
 * Splits up rows that share a key. Those whose other inputs also match a row of the other run become their own case.
 * The rest stay together as repeats if the key identifies a row, and otherwise stay unpaired.
 */
async function splitByDetail(tables: Both<ScoreTable>, byKey: Cases, rowKeys: RowKeys): Promise<Cases> {
  const { caseOf, sizes } = byKey;
  const isShared = (at: number): boolean => sizes[0][at]! * sizes[1][at]! > 1;
  const shared = both(caseOf, (cases) =>
    Int32Array.from(cases.keys().filter((row) => isShared(cases[row]!))),
  );
  if (shared[0].length === 0) return byKey;

  for (const side of [0, 1] as const) {
    const { result, details } = tables[side];
    const isUnread = (row: number): boolean => details[row] === 0 && isShared(caseOf[side][row]!);
    if (!shared[side].some(isUnread)) continue;
    const { spec } = result.summary.run;
    await forEachRow(result, (row) => (details[row.index] = rowKeys.detailOf(row, spec)), isUnread);
  }
  const known = new Numbering(shared[0].length + shared[1].length);
  const narrow = both(shared, (rows, side) => {
    const { keys, details } = tables[side];
    // Scaling one of the two hashes keeps them from cancelling where they are equal.
    return rows.map((row) => known.numberOf(keys[row]! * Math.SQRT1_2 - details[row]!));
  });
  const narrowSizes = withSizes(narrow, known.size).sizes;
  for (const side of [0, 1] as const) {
    narrow[side].forEach((at, place) => {
      const matches = narrowSizes[0][at]! > 0 && narrowSizes[1][at]! > 0;
      if (matches || !rowKeys.identifying) caseOf[side][shared[side][place]!] = byKey.cases + at;
    });
  }
  return withSizes(caseOf, byKey.cases + known.size);
}

function groupsOf(tables: Both<ScoreTable>, { cases, caseOf }: Cases, byKey: boolean): Int32Array {
  const keys = new Float64Array(cases);
  for (const side of [0, 1] as const) {
    tables[side].groups?.forEach((group, row) => (keys[caseOf[side][row]!] ||= group));
  }
  const known = new Numbering(caseOf[0].length);
  const groupOf = new Int32Array(cases);
  // A case without a group gets a negative key of its own, which no hash can equal.
  caseOf[0].forEach(
    (at, row) => (groupOf[at] = known.numberOf(keys[at] || (byKey ? tables[0].keys[row]! : -1 - at))),
  );
  return groupOf;
}

function withSizes(caseOf: Both<Int32Array>, cases: number): Cases {
  const sizes = both(caseOf, (numbers) => {
    const counts = new Int32Array(cases);
    for (const at of numbers) counts[at]!++;
    return counts;
  });
  return { cases, caseOf, sizes };
}
