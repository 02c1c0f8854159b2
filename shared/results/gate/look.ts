/** Says how a gate's checks look at runs that are samples. */
import { growsUntilGate } from "../../spec/sample.ts";
import type { Interval } from "../../stats/interval.ts";
import { type Look, meanMargins, roundsOf } from "../../stats/sequential.ts";
import { shareOf } from "../sample.ts";
import type { GateCheck, RunInfo, Summary } from "../summary.ts";

/** Undefined if the runs took every row. `checks` share the error rate. */
export function lookAt(candidate: RunInfo, checks: number, baseline?: RunInfo): Look | undefined {
  const share = Math.min(shareOf(candidate.sample), shareOf(baseline?.sample));
  if (share === 1) return undefined;
  return { share, tests: looksOf(candidate) * checks };
}

/** How many looks might have ended this run; 1 unless it ended early under `until: gate`. */
export function looksOf({ spec, sample }: RunInfo): number {
  return growsUntilGate(spec.sample) && shareOf(sample) < 1
    ? Math.max(1, roundsOf(sample!.of).length - 1)
    : 1;
}

/** Widens the means' intervals for the looks. A run tends to stop where its figures happen to be far from a limit. */
export function widenedForLooks(summary: Summary): Summary {
  const look = { share: 0, tests: looksOf(summary.run) };
  if (look.tests === 1) return summary;
  const statistics = Object.entries(summary.statistics).map(([name, metric]) => {
    if (!metric.ci95) return [name, metric] as const;
    const mean = summary.summary_metrics[`${name}/mean`]!;
    const [below, above] = meanMargins(mean, metric.ci95, metric.cases ?? metric.scored, look);
    const [low, high] = metric.range ?? [-Infinity, Infinity];
    const ci95: Interval = [Math.max(low, mean - below), Math.min(high, mean + above)];
    return [name, { ...metric, ci95 }] as const;
  });
  return { ...summary, statistics: Object.fromEntries(statistics) };
}

/** Marks the check as settled or not, if it is on a sample. `whole` is what every row would give, if the sample tells. */
export function onSample<const Check extends Pick<GateCheck, "passed">>(
  check: Check,
  look: Look | undefined,
  whole: boolean | undefined,
): Check & Pick<GateCheck, "settled"> {
  return look ? { ...check, settled: whole === check.passed } : check;
}
