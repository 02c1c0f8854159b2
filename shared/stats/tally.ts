/** Adds up one metric's outcomes: scores, failures, counts and categories. */
import { mergeMoments, type Moments, momentsOf } from "./moments.ts";
import { mergeSketches, type QuantileSketch, sketchOf } from "./quantiles.ts";

const MAX_CATEGORIES = 2000;
const BINS = 20;

/** Plain JSON, so it can be stored and merged. */
export interface Tally {
  moments: Moments;
  notApplicable: number;
  /** Rows by failure code. */
  failures: [string, number][];
  counts: number[];
  /** Null past `MAX_CATEGORIES`. */
  categories: [string, number][] | null;
  /** Only for a metric that reports quantiles. */
  sketch?: QuantileSketch;
}

/** A histogram of [score, rows]. Small integer scores are exact; others are given as the middle of their bin. */
export type Distribution = [number, number][];

export class TallyBuilder {
  /** One for each row, NaN where it has no score. */
  readonly #scores: number[] = [];
  readonly #failures = new Map<string, number>();
  readonly #categories = new Map<string, number>();
  readonly #counts: number[] = [];
  #notApplicable = 0;

  score(score: number, counts?: readonly number[], category?: string | readonly string[]): void {
    this.#scores.push(score);
    if (counts) addCounts(this.#counts, counts);
    if (typeof category === "string") bump(this.#categories, category, 1);
    else if (category) for (const each of category) bump(this.#categories, each, 1);
  }

  skip(): void {
    this.#scores.push(NaN);
    this.#notApplicable++;
  }

  fail(code: string): void {
    this.#scores.push(NaN);
    bump(this.#failures, code, 1);
  }

  scores(): Float64Array {
    return new Float64Array(this.#scores);
  }

  /** `sketchBins` is the size of the sketch, if there is to be one. */
  finish(sketchBins?: number): Tally {
    return {
      moments: momentsOf(this.scores()),
      notApplicable: this.#notApplicable,
      failures: [...this.#failures],
      counts: this.#counts,
      categories: bounded([...this.#categories]),
      ...(sketchBins && { sketch: sketchOf(this.scores(), sketchBins) }),
    };
  }
}

export function mergeTallies(a: Tally, b: Tally): Tally {
  return {
    moments: mergeMoments(a.moments, b.moments),
    notApplicable: a.notApplicable + b.notApplicable,
    failures: mergeCounted(a.failures, b.failures),
    counts: addCounts([...a.counts], b.counts),
    categories: a.categories && b.categories && bounded(mergeCounted(a.categories, b.categories)),
    ...(a.sketch && b.sketch && { sketch: mergeSketches(a.sketch, b.sketch) }),
  };
}

export function failedRows(tally: Tally): number {
  return tally.failures.reduce((sum, [, rows]) => sum + rows, 0);
}

export function distributionOf(scores: Float64Array, range?: readonly [number, number]): Distribution {
  const exact = new Map<number, number>();
  const bins = new Int32Array(BINS);
  const [low, high] = range ?? [0, 0];
  const width = (high - low) / BINS;
  for (const score of scores) {
    if (Number.isNaN(score)) continue;
    if (Number.isInteger(score) && Math.abs(score) <= 100) bump(exact, score | 0, 1);
    else if (width > 0) bins[Math.min(BINS - 1, Math.floor((score - low) / width))]!++;
    else bump(exact, Number(score.toPrecision(2)), 1);
  }
  bins.forEach(
    (rows, bin) => rows > 0 && bump(exact, Number((low + (bin + 0.5) * width).toPrecision(12)), rows),
  );
  return [...exact];
}

export function mergeCounted<Key>(a: [Key, number][], b: [Key, number][]): [Key, number][] {
  const merged = new Map(a);
  for (const [key, rows] of b) bump(merged, key, rows);
  return [...merged];
}

function bump<Key>(counted: Map<Key, number>, key: Key, rows: number): void {
  counted.set(key, (counted.get(key) ?? 0) + rows);
}

/** Adds in place, and lengthens `sums` to fit. */
export function addCounts(sums: number[], counts: readonly number[], times = 1): number[] {
  while (sums.length < counts.length) sums.push(0);
  for (let i = 0; i < counts.length; i++) sums[i]! += times * counts[i]!;
  return sums;
}

function bounded(categories: [string, number][]): [string, number][] | null {
  return categories.length > MAX_CATEGORIES ? null : categories;
}
