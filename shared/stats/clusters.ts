/** The cluster-robust (CR2) variance of a mean, for rows that come in groups and are not independent within one. */
import type { Sample } from "./interval.ts";
import { mean, type Moments, momentsOf } from "./moments.ts";

/** Takes the groups one at a time, so it needs the moments of all their rows first. */
export class Clusters {
  readonly #rows: number;
  readonly #center: number;
  #variance = 0;
  #squaredSizes = 0;
  count = 0;

  constructor(moments: Moments) {
    this.#rows = moments.n;
    this.#center = mean(moments) ?? 0;
  }

  add(sum: number, size: number): void {
    const rows = this.#rows;
    if (size < rows) this.#variance += (sum - size * this.#center) ** 2 / (rows * (rows - size));
    this.#squaredSizes += size ** 2;
    this.count++;
  }

  /** The independent sample that says as much. Groups of unequal size count as fewer groups (Kish's number). */
  sample(): Sample {
    const n = this.#rows ** 2 / this.#squaredSizes;
    return { n, center: this.#center, m2: this.#variance * n * (n - 1) };
  }
}

/** A value, and the number of its group, from 0. */
export type Grouped = { value: number; group: number };

/** The values' moments, and the independent sample that they amount to. */
export function clustered(values: readonly Grouped[]): { moments: Moments; sample: Sample } {
  const moments = momentsOf(Float64Array.from(values, ({ value }) => value));
  const groups = values.reduce((most, { group }) => Math.max(most, group + 1), 0);
  const [sums, sizes] = [new Float64Array(groups), new Int32Array(groups)];
  for (const { value, group } of values) {
    sums[group]! += value;
    sizes[group]!++;
  }
  const clusters = new Clusters(moments);
  sizes.forEach((size, group) => size > 0 && clusters.add(sums[group]!, size));
  return { moments, sample: clusters.sample() };
}

/** The variance of a sample's mean. */
export function varianceOf({ n, m2 }: Sample): number {
  return m2 / (n - 1) / n;
}
