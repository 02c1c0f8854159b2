/** The totals of a batch or a run, from which a summary is made without reading the rows again. */
import { type FirstReason, firstOfEach } from "./first-reasons.ts";
import { type Distribution, mergeCounted, mergeTallies, type Tally } from "./tally.ts";
import { mergeTopK, type RowPointer } from "./top-k.ts";

export const MAX_SLICES = 500;
/** How many rows of each kind the report shows. The totals point to them, and the report reads each separately. */
export const NOTABLE = { worst: 10, failed: 50, sample: 100 };

export interface Group {
  rows: number;
  /** In the order of the spec's metrics. */
  tallies: Tally[];
}

/** Covers consecutive rows. It is plain JSON, so it can be stored and merged. */
export interface Totals extends Group {
  /** Rows on which at least one metric failed. */
  failedRows: number;
  firstReasons: FirstReason[];
  distributions: Distribution[];
  /** For each `slice_by` column its groups by value, or null past `MAX_SLICES`. */
  slices: ([string, Group][] | null)[];
  /** False if none of a run's rows has a case key, so that none can be a repeat. */
  hasCaseKeys?: boolean;
  /** The length of these rows in the table. */
  tableBytes: number;
  notable: { worst: RowPointer[][]; failed: RowPointer[]; sample: RowPointer[] };
}

/** `b` holds the rows that follow those of `a`. Merging in one order keeps every digit reproducible. */
export function mergeTotals(a: Totals | undefined, b: Totals): Totals {
  if (!a) return b;
  const top = (kind: keyof typeof NOTABLE, first: RowPointer[], second: RowPointer[]): RowPointer[] =>
    mergeTopK(first, second, a.tableBytes, NOTABLE[kind]);
  return {
    ...mergeGroups(a, b),
    failedRows: a.failedRows + b.failedRows,
    firstReasons: firstOfEach([...a.firstReasons, ...b.firstReasons]),
    distributions: zip(a.distributions, b.distributions, mergeCounted),
    slices: zip(a.slices, b.slices, (first, second) => first && second && mergeSlices(first, second)),
    ...(a.hasCaseKeys === false && b.hasCaseKeys === false && { hasCaseKeys: false }),
    tableBytes: a.tableBytes + b.tableBytes,
    notable: {
      worst: zip(a.notable.worst, b.notable.worst, (first, second) => top("worst", first, second)),
      failed: top("failed", a.notable.failed, b.notable.failed),
      sample: top("sample", a.notable.sample, b.notable.sample),
    },
  };
}

function mergeGroups(a: Group, b: Group): Group {
  return { rows: a.rows + b.rows, tallies: zip(a.tallies, b.tallies, mergeTallies) };
}

function mergeSlices(a: [string, Group][], b: [string, Group][]): [string, Group][] | null {
  const merged = new Map(a);
  for (const [value, group] of b) {
    const earlier = merged.get(value);
    merged.set(value, earlier ? mergeGroups(earlier, group) : group);
  }
  return merged.size > MAX_SLICES ? null : [...merged];
}

function zip<T>(a: T[], b: T[], merge: (first: T, second: T) => T): T[] {
  return a.map((first, i) => merge(first, b[i]!));
}
