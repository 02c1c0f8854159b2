/** The cluster-robust (CR2) variance of a mean, for rows that come in groups and are not independent within one. */
import { type Interval, meanInterval, type Range, type Sample } from "./interval.ts";
import { addValue, mean, type Moments, NO_MOMENTS } from "./moments.ts";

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

/** The independent sample that some groups amount to. `moments` are those of all their rows. */
export function sampleOfSums(moments: Moments, sums: ArrayLike<number>, sizes: ArrayLike<number>): Sample {
  const clusters = new Clusters(moments);
  for (let group = 0; group < sizes.length; group++)
    if (sizes[group]) clusters.add(sums[group]!, sizes[group]!);
  return clusters.sample();
}

/** Values that come in groups, numbered from 0. It keeps two numbers for each group. */
export class GroupedValues {
  readonly moments = { ...NO_MOMENTS };
  readonly #sums: number[] = [];
  readonly #sizes: number[] = [];

  static of<Item extends { group: number }>(items: Item[], valueOf: (item: Item) => number): GroupedValues {
    const values = new GroupedValues();
    for (const item of items) values.add(valueOf(item), item.group);
    return values;
  }

  add(value: number, group: number): void {
    while (this.#sizes.length <= group) {
      this.#sums.push(0);
      this.#sizes.push(0);
    }
    addValue(this.moments, value);
    this.#sums[group]! += value;
    this.#sizes[group]!++;
  }

  sample(): Sample {
    return sampleOfSums(this.moments, this.#sums, this.#sizes);
  }

  /** The covariance of this mean and another, whose values come from the same groups. */
  covariance(other: GroupedValues): number {
    const share = (values: GroupedValues, group: number): number =>
      values.#sizes[group]
        ? (values.#sums[group]! - values.#sizes[group] * mean(values.moments)!) / values.moments.n
        : 0;
    return this.#sizes.reduce((sum, _, group) => sum + share(this, group) * share(other, group), 0);
  }

  interval(range: Range): Interval | null {
    return meanInterval(this.moments, range, 0.95, this.sample());
  }
}

/** The variance of a sample's mean. */
export function varianceOf({ n, m2 }: Sample): number {
  return m2 / (n - 1) / n;
}
