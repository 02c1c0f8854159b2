/** Adds up a batch's outcomes into totals that can be merged with those of other batches. */
import type { Row } from "../dataset/rows/row.ts";
import { badnessOf, type MetricInfo, type Outcome } from "../metrics/metric.ts";
import { type FirstReason, firstOfEach } from "../stats/first-reasons.ts";
import { scoreBand, slicedMetricName } from "../stats/score-band.ts";
import { distributionOf, TallyBuilder } from "../stats/tally.ts";
import { TopK } from "../stats/top-k.ts";
import { type Group, MAX_SLICES, NOTABLE, type Totals } from "../stats/totals.ts";

const MAX_SLICE_VALUE_LENGTH = 200;
export const NO_VALUE = "(none)";
/** The sizes of quantile sketches. A run may have thousands of slices, so theirs are smaller. */
const SKETCH_BINS = { all: 1000, slice: 200 };

class GroupBuilder {
  readonly tallies: TallyBuilder[];
  readonly #metrics: MetricInfo[];
  #rows = 0;

  constructor(metrics: MetricInfo[]) {
    this.#metrics = metrics;
    this.tallies = metrics.map(() => new TallyBuilder());
  }

  add(outcomes: Outcome[]): void {
    this.#rows++;
    for (let i = 0; i < outcomes.length; i++) {
      const outcome = outcomes[i]!;
      const tally = this.tallies[i]!;
      if (outcome.status === "scored") tally.score(outcome.score, outcome.counts, outcome.category);
      else if (outcome.status === "failed") tally.fail(outcome.code);
      else tally.skip();
    }
  }

  finish(sketchBins: number): Group {
    const tallies = this.tallies.map((tally, i) =>
      tally.finish(this.#metrics[i]!.hasQuantiles && sketchBins),
    );
    return { rows: this.#rows, tallies };
  }
}

export class TotalsBuilder {
  readonly #metrics: MetricInfo[];
  readonly #all: GroupBuilder;
  readonly #slices: { sliceOf: Slicer; groups: Map<string, GroupBuilder> }[];
  readonly #firstReasons = new Map<string, FirstReason>();
  readonly #worst: TopK[];
  readonly #failed = new TopK(NOTABLE.failed);
  readonly #sample = new TopK(NOTABLE.sample);
  #failedRows = 0;
  #tableBytes = 0;

  constructor(metrics: MetricInfo[], sliceBy: string[]) {
    this.#metrics = metrics;
    this.#all = new GroupBuilder(metrics);
    this.#slices = sliceBy.map((column) => ({ sliceOf: slicerFor(column, metrics), groups: new Map() }));
    this.#worst = metrics.map(() => new TopK(NOTABLE.worst));
  }

  /** Adds a row. `tableBytes` is the length of the table once this row has been written. */
  add(row: Row, outcomes: Outcome[], tableBytes: number): void {
    const offset = this.#tableBytes;
    const length = tableBytes - offset;
    this.#tableBytes = tableBytes;
    this.#all.add(outcomes);
    for (const { sliceOf, groups } of this.#slices) {
      if (groups.size > MAX_SLICES) continue;
      const value = sliceOf(row, outcomes);
      if (!groups.has(value)) groups.set(value, new GroupBuilder(this.#metrics));
      groups.get(value)!.add(outcomes);
    }

    let failed = false;
    for (let i = 0; i < outcomes.length; i++) {
      const outcome = outcomes[i]!;
      if (outcome.status === "scored") {
        this.#worst[i]!.offer(-badnessOf(outcome.score, this.#metrics[i]!.better), offset, length);
      } else if (outcome.status === "failed") {
        failed = true;
        const key = `${i} ${outcome.code}`;
        if (!this.#firstReasons.has(key))
          this.#firstReasons.set(key, [outcome.code, outcome.detail, this.#metrics[i]!.name]);
      }
    }
    if (failed) {
      this.#failedRows++;
      this.#failed.offer(0, offset, length);
    }
    // Multiples of the golden ratio spread evenly, so any range of rows is sampled evenly.
    this.#sample.offer(Math.imul(row.index + 1, 0x9e3779b9) >>> 2, offset, length);
  }

  /** For each metric the score of each row, NaN where there is none. */
  scores(): Float64Array[] {
    return this.#all.tallies.map((tally) => tally.scores());
  }

  finish(): Totals {
    return {
      ...this.#all.finish(SKETCH_BINS.all),
      failedRows: this.#failedRows,
      firstReasons: firstOfEach([...this.#firstReasons.values()]),
      distributions: this.scores().map((scores, i) => distributionOf(scores, this.#metrics[i]!.range)),
      slices: this.#slices.map(({ groups }) =>
        groups.size > MAX_SLICES
          ? null
          : [...groups].map(([value, group]) => [value, group.finish(SKETCH_BINS.slice)]),
      ),
      tableBytes: this.#tableBytes,
      notable: {
        worst: this.#worst.map((top) => top.finish()),
        failed: this.#failed.finish(),
        sample: this.#sample.finish(),
      },
    };
  }
}

/** For an entry that names a metric. `NAME/score` always means its score, but a column called `NAME` comes first. */
export function slicesByScore(row: Row, entry: string): boolean {
  return entry !== slicedMetricName(entry) || !(row.isMapped(entry) || row.has(entry));
}

function bandOf(outcome: Outcome, { range }: MetricInfo): string {
  return outcome.status === "scored" ? scoreBand(outcome.score, range) : NO_VALUE;
}

/**
 * The slice that a row belongs to. Values that look alike share one. Never throws, so one row cannot fail its batch.
 */
export function sliceValueOf(row: Row, column: string): string {
  if (!row.has(column) || row.failureIn(column)) return NO_VALUE;
  const value = row.get(column);
  const text = typeof value === "object" ? JSON.stringify(value) : row.text(column);
  return text.trim().slice(0, MAX_SLICE_VALUE_LENGTH).normalize() || NO_VALUE;
}

export type Slicer = (row: Row, outcomes: Outcome[]) => string;

/** Gives a row's slice for one entry of `slice_by`, which is a column or a score. */
export function slicerFor(column: string, metrics: MetricInfo[]): Slicer {
  const metric = metrics.findIndex(({ name }) => name === slicedMetricName(column));
  return (row, outcomes) =>
    metric >= 0 && slicesByScore(row, column)
      ? bandOf(outcomes[metric]!, metrics[metric]!)
      : sliceValueOf(row, column);
}
