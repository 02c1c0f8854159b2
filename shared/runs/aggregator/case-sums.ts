/** Sums the scores of one partition's records by case, over the whole run or within the slices of one column. */
import { NO_CASE_KEY } from "../../scoring/case-key.ts";
import type { CaseTally } from "../../stats/case-tally.ts";
import { Numbering } from "../../util/numbering.ts";

/** A case's entry holds its slice's key and its number of rows, then each metric's sum and number of scores. */
const HEAD = 2;

export class CaseSums {
  readonly #cases: Numbering;
  readonly #metrics: number;
  readonly #sliceColumn: number;
  readonly #talliesOf: (sliceKey: number) => CaseTally[] | undefined;
  #entries: Float64Array;

  static bytesPerCase(metrics: number): number {
    return (HEAD + 2 * metrics) * Float64Array.BYTES_PER_ELEMENT;
  }

  /** `sliceColumn` is the place of the slice's key in a record, or 0 for the whole run. */
  constructor(
    capacity: number,
    metrics: number,
    sliceColumn: number,
    talliesOf: (sliceKey: number) => CaseTally[] | undefined,
  ) {
    this.#cases = new Numbering(capacity);
    this.#metrics = metrics;
    this.#sliceColumn = sliceColumn;
    this.#talliesOf = talliesOf;
    this.#entries = new Float64Array(capacity * (HEAD + 2 * metrics));
  }

  add(records: Float64Array, width: number): void {
    const size = HEAD + 2 * this.#metrics;
    for (let at = 0; at < records.length; at += width) {
      const key = records[at]!;
      const slice = this.#sliceColumn > 0 ? records[at + this.#sliceColumn]! : 0;
      if (key === NO_CASE_KEY) {
        this.#tallyRow(records, at, slice);
        continue;
      }
      const entry = size * this.#cases.numberOf(key - slice);
      if (entry === this.#entries.length) this.#grow();
      const entries = this.#entries;
      entries[entry] = slice;
      entries[entry + 1]!++;
      for (let metric = 0; metric < this.#metrics; metric++) {
        const score = records[at + 1 + metric]!;
        if (Number.isNaN(score)) continue;
        entries[entry + HEAD + 2 * metric]! += score;
        entries[entry + HEAD + 2 * metric + 1]!++;
      }
    }
  }

  /** Hands the cases to their tallies, and forgets them. */
  flush(): void {
    const entries = this.#entries;
    const size = HEAD + 2 * this.#metrics;
    const end = size * this.#cases.size;
    for (let entry = 0; entry < end; entry += size) {
      this.#talliesOf(entries[entry]!)?.forEach((tally, metric) => {
        const at = entry + HEAD + 2 * metric;
        tally.add(entries[at]!, entries[at + 1]!, entries[entry + 1]!);
      });
    }
    entries.fill(0, 0, end);
    this.#cases.clear();
  }

  #tallyRow(records: Float64Array, at: number, slice: number): void {
    this.#talliesOf(slice)?.forEach((tally, metric) => {
      const score = records[at + 1 + metric]!;
      if (!Number.isNaN(score)) tally.add(score, 1, 1);
    });
  }

  #grow(): void {
    const larger = new Float64Array(2 * this.#entries.length);
    larger.set(this.#entries);
    this.#entries = larger;
  }
}
