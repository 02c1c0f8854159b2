/** The look after each round of a growing sample: decides whether the rows so far are enough. */
import { isSettled, shareOf } from "../../results/sample.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { isWithin } from "../../stats/sequential.ts";
import { pinnedBaseline } from "../aggregator/baseline.ts";
import { caseTotalsOf } from "../aggregator/cases.ts";
import { withGate } from "../aggregator/gate.ts";
import { loadTotals, type Run } from "../run.ts";
import { committedParts } from "../scorer/commit-batch.ts";
import { summarize } from "../summary.ts";

/** It goes by the figures and the gate that the result would have if the run ended now. */
export async function isEnough(runtime: Runtime, run: Run): Promise<boolean> {
  const rule = run.spec.sample!;
  if (typeof rule === "number") return true;
  const [totals, parts] = await Promise.all([loadTotals(runtime, run.totals!), committedParts(runtime, run)]);
  const summary = summarize(runtime, run, totals, await caseTotalsOf(runtime, run, totals, parts));
  if ("within" in rule) {
    return run.frozen!.metrics.every(({ name, range, hasQuantiles }, i) => {
      const { moments } = totals.tallies[i]!;
      // A flat or free `cost` has no interval, and more rows would give it none.
      const isFlat = hasQuantiles && moments.n > 1 && moments.min === moments.max;
      return isFlat || isWithin(rule.within, summary.statistics[name]!.ci95, moments, range);
    });
  }

  const gate = (await withGate(runtime, run, summary, parts)).gate!;
  // Other errors may pass with more rows, as when a metric applies to few.
  if (gate.error ? gate.error.code === "different_datasets" : isSettled(gate)) return true;
  if (run.spec.gate!.baseline === undefined) return false;
  // Rows beyond a sampled baseline's have no partner, so they can settle only a `require`.
  const { sample } = (await pinnedBaseline(runtime, run)).summary.run;
  const hasAllPairs = shareOf(summary.run.sample) > shareOf(sample);
  return hasAllPairs && gate.checks.every(({ rule, settled }) => rule !== "require" || settled);
}
