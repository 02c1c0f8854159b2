/** Adds up one metric's scores by case, for its interval and for pass@K and pass^K. */
import { remembered } from "../util/process-state.ts";
import { Clusters } from "./clusters.ts";
import { rangeIfBinary } from "./interval.ts";
import type { Moments } from "./moments.ts";

/** The most `trials`, and the largest K of pass@K. */
export const MAX_TRIALS = 200;

export class CaseTally {
  readonly clusters: Clusters;
  /** The fewest rows of any case that has a score. */
  fewestTrials = Infinity;
  /** The number of cases, by their scored trials and by their passes. Undefined unless every score is 0 or 1. */
  readonly #outcomes: Map<number, Map<number, number>> | undefined;

  /** `moments` are those of all the rows. */
  constructor(moments: Moments) {
    this.clusters = new Clusters(moments);
    this.#outcomes = rangeIfBinary(moments) && new Map();
  }

  /** Adds a case of `trials` rows, of which `scored` have scores with this sum. */
  add(sum: number, scored: number, trials: number): void {
    if (scored === 0) return;
    this.clusters.add(sum, scored);
    this.fewestTrials = Math.min(this.fewestTrials, trials);
    if (!this.#outcomes) return;
    const byPasses = remembered(this.#outcomes, scored, newCounts);
    byPasses.set(sum, (byPasses.get(sum) ?? 0) + 1);
  }

  /**
   * The chance that `any` of K trials of a case passes, and that `all` do, averaged over the cases with K scores.
   * Null if there are none, and undefined if the scores are not all 0 or 1.
   */
  passRates(k: number): { any: number | null; all: number | null } | undefined {
    if (!this.#outcomes) return undefined;
    let [cases, any, all] = [0, 0, 0];
    for (const [scored, byPasses] of this.#outcomes) {
      if (scored < k) continue;
      for (const [passes, times] of byPasses) {
        cases += times;
        any += times * (1 - chanceAllAmong(scored - passes, scored, k));
        all += times * chanceAllAmong(passes, scored, k);
      }
    }
    return cases > 0 ? { any: any / cases, all: all / cases } : { any: null, all: null };
  }
}

const newCounts = (): Map<number, number> => new Map();

/** C(some, k) / C(total, k): the chance that k draws without replacement all fall among `some`. */
function chanceAllAmong(some: number, total: number, k: number): number {
  let chance = 1;
  for (let i = 0; i < k; i++) chance *= Math.max(0, some - i) / (total - i);
  return chance;
}

/** The counterpart of a run's `Totals`: a tally for each metric, over all rows and in each slice. */
export interface CaseTotals {
  all: CaseTally[];
  /** For each `slice_by` column, in the order of its groups in `Totals`. */
  slices: (CaseTally[][] | null)[];
}
