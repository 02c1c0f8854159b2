/** Puts rows in order: by a number, or by the rank of a column's value. */
import { setImmediate } from "node:timers/promises";
import { cellText } from "../../dataset/rows/cell-text.ts";
import { randomAt } from "../../stats/random.ts";
import { numberField } from "./fields.ts";
import type { TableIndex } from "./table-index.ts";

/** Texts are ordered by this many of their first bytes. */
const SORTED_BYTES = 64;
const STEPS_BETWEEN_PAUSES = 100_000;

/**
 * The rows from place `from` up to `to`, were they sorted by `keys`. Rows whose key is NaN come last in either
 * direction, and ties keep the table's order. It takes linear time for a short page.
 */
export function sortedRange(
  rows: Uint32Array,
  keys: Float64Array,
  descending: boolean,
  from: number,
  to: number,
): Uint32Array {
  const keyOf = (row: number): number =>
    Number.isNaN(keys[row]) ? Infinity : descending ? -keys[row]! : keys[row]!;
  const order = rows.slice();
  const sorted = new Float64Array(order.length);
  for (let i = 0; i < order.length; i++) sorted[i] = keyOf(order[i]!);
  partitionAt(sorted, order, from, 0);
  partitionAt(sorted, order, to, from);
  return order.slice(from, to).sort((a, b) => keyOf(a) - keyOf(b) || a - b);
}

/** Quickselect: moves the pairs of key and row that belong before `place` there, looking only from `first` on. */
function partitionAt(keys: Float64Array, rows: Uint32Array, place: number, first: number): void {
  for (let low = first, high = rows.length - 1; low < place && place <= high;) {
    const pivot = low + Math.floor(randomAt(low + high) * (high - low + 1));
    const key = keys[pivot]!;
    const row = rows[pivot]!;
    let i = low;
    let j = high;
    while (i <= j) {
      while (keys[i]! < key || (keys[i] === key && rows[i]! < row)) i++;
      while (keys[j]! > key || (keys[j] === key && rows[j]! > row)) j--;
      if (i > j) break;
      const movedKey = keys[i]!;
      const movedRow = rows[i]!;
      keys[i] = keys[j]!;
      rows[i++] = rows[j]!;
      keys[j] = movedKey;
      rows[j--] = movedRow;
    }
    if (place <= j) high = j;
    else low = i;
  }
}

/** Each row's rank by a column: numbers by their value, then texts ignoring case. NaN if it has no value. */
export async function ranksOf(indexes: TableIndex[], size: number, column: string): Promise<Float64Array> {
  const numbers = new Float64Array(size);
  const texts = Buffer.alloc(size * SORTED_BYTES);
  const present = new Uint32Array(size);
  let [rows, presentRows] = [0, 0];
  for (const index of indexes) {
    const numberIn = numberField(column).readerFor(index.table);
    await index.scan((row) => {
      const number = numberIn(row);
      // The digits decide only between numbers that a float cannot tell apart.
      const text = Math.abs(number) <= Number.MAX_SAFE_INTEGER ? "" : cellText(row, column).trim();
      texts.write(text.slice(0, SORTED_BYTES).normalize().toLowerCase(), rows * SORTED_BYTES, SORTED_BYTES);
      if (text !== "" || !Number.isNaN(number)) present[presentRows++] = rows;
      numbers[rows++] = Number.isNaN(number) ? Infinity : number;
    });
  }
  const words = new DataView(texts.buffer);
  function compare(a: number, b: number): number {
    if (numbers[a] !== numbers[b]) return numbers[a]! - numbers[b]!;
    for (let at = 0; at < SORTED_BYTES; at += 4) {
      const difference = words.getUint32(a * SORTED_BYTES + at) - words.getUint32(b * SORTED_BYTES + at);
      if (difference !== 0) return numbers[a]! < 0 ? -difference : difference;
    }
    return 0;
  }
  const order = await sortInSteps(present.subarray(0, presentRows), compare);
  const ranks = new Float64Array(size).fill(NaN);
  order.forEach((row, i) => {
    ranks[row] = i > 0 && compare(order[i - 1]!, row) === 0 ? ranks[order[i - 1]!]! : i;
  });
  return ranks;
}

/** A merge sort in place, which lets other requests be served meanwhile. */
async function sortInSteps(
  rows: Uint32Array,
  compare: (a: number, b: number) => number,
): Promise<Uint32Array> {
  await setImmediate();
  if (rows.length <= STEPS_BETWEEN_PAUSES / 10) return rows.sort(compare);
  const left = (await sortInSteps(rows.subarray(0, rows.length >> 1), compare)).slice();
  const right = await sortInSteps(rows.subarray(rows.length >> 1), compare);
  for (let at = 0, i = 0, j = 0; at < rows.length; at++) {
    const isLeft = j === right.length || (i < left.length && compare(left[i]!, right[j]!) <= 0);
    rows[at] = isLeft ? left[i++]! : right[j++]!;
    if (at % STEPS_BETWEEN_PAUSES === 0) await setImmediate();
  }
  return rows;
}
