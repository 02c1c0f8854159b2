/** A gate's checks against its baseline: no metric is worse, and no drop beyond `max_drop` is possible. */
import { comparePairs, newPairs, type PairedDifference } from "../../stats/paired.ts";
import { worstScore } from "../../stats/scale.ts";
import { Refusal } from "../../util/errors.ts";
import { count, decimalBeside, signed } from "../../util/number-text.ts";
import {
  align,
  type AlignOptions,
  commonMetrics,
  type PairedMetric,
  pairedMetricOf,
  noCommonMetric,
  requireRows,
  type RunSignatures,
} from "../compare/align.ts";
import { addCase, mirrored, scoresByCase } from "../compare/case-scores.ts";
import type { NotCompared } from "../compare/comparison.ts";
import { type Both, both, mismatchWarning, type Pairing } from "../compare/pairing.ts";
import { NOT_APPLICABLE } from "../compare/score-table.ts";
import { intervalName, intervalText } from "../compare/wording.ts";
import type { StoredResult } from "../rows.ts";
import type { GateCheck, GateResult } from "../summary.ts";

export interface BaselineRules extends AlignOptions {
  maxDrop?: Record<string, number>;
}

export type Findings = Pick<GateResult, "checks" | "warning">;

/** The least share of the baseline's applicable rows that must be comparable. */
const MIN_COVERAGE = 0.5;

/**
 * The metrics that a spec's gate compares. It needs only signatures, so it can refuse before the candidate is scored.
 * Unless the rules list the metrics, both runs must have the `required` ones.
 */
export function gatedMetrics(
  summaries: Both<RunSignatures>,
  { metrics, maxDrop = {} }: BaselineRules,
  required: string[] = [],
): string[] {
  const { common, notCompared } = commonMetrics(summaries, metrics);
  if (common.length === 0) throw noCommonMetric(summaries, notCompared);
  refuseChangedMetrics(notCompared, metrics ?? required);
  refuseUnusedMaxDrops(maxDrop, common);
  return common;
}

/** Refuses if a metric would silently leave the gate, because its options changed or a run lacks a `required` one. */
export function refuseChangedMetrics(notCompared: NotCompared[], required: string[]): void {
  const lost = notCompared.find(
    ({ metric, code }) => code === "different_signature" || required.includes(metric),
  );
  if (!lost) return;
  throw new Refusal(
    "not_comparable",
    `the gate cannot compare ${lost.metric}, as ${lost.reason}; score both runs alike, or list the metrics to gate`,
  );
}

export function refuseUnusedMaxDrops(maxDrop: Record<string, number>, compared: string[]): void {
  const unused = Object.keys(maxDrop).find((name) => !compared.includes(name));
  if (unused === undefined) return;
  throw new Refusal(
    "not_comparable",
    `max_drop names ${unused}, which is not among the metrics that are compared`,
  );
}

export async function checkAgainst(results: Both<StoredResult>, rules: BaselineRules): Promise<Findings> {
  results.forEach(requireRows);
  const names = gatedMetrics(
    both(results, ({ summary }) => summary),
    rules,
  );
  const pairing = (await align([...results], names, rules)).pairings[0]!;
  const pairedMetrics = names.map((name) => pairedMetricOf(pairing, name));
  return {
    checks: baselineChecks(pairing, pairedMetrics, names.length, rules.maxDrop),
    warning: mismatchWarning(pairing),
  };
}

export function baselineChecks(
  pairing: Pairing,
  pairedMetrics: PairedMetric[],
  comparisons: number,
  maxDrop: Record<string, number> = {},
): GateCheck[] {
  return pairedMetrics.flatMap((paired): GateCheck[] => {
    const metric = paired.name;
    const { found, lost } = compareAtWorst(pairing, paired, comparisons);
    if (!found) {
      const detail = `${lost} of the rows failed or are missing, and its scale has no worst score to count them at`;
      return [{ metric, rule: "not_worse", passed: false, detail }];
    }
    if (lost > (1 - MIN_COVERAGE) * found.pairs) {
      const detail = `${lost} of ${found.pairs} rows failed or are missing`;
      return [{ metric, rule: "not_worse", passed: false, detail }];
    }
    const counted = lost > 0 ? `, with ${lost} failed or missing at their worst` : "";
    const checks = [
      notWorse(found, lost, comparisons),
      ...(Object.hasOwn(maxDrop, metric) ? [noDrop(found, maxDrop[metric]!)] : []),
    ];
    return checks.map((check) => ({ metric, ...check, detail: check.detail + counted }));
  });
}

function notWorse(found: PairedDifference, lost: number, comparisons: number): Omit<GateCheck, "metric"> {
  const { pairs, baseline, candidate, difference, adjusted, verdict } = found;
  const name = adjusted && verdict !== "same" ? `${intervalName(comparisons)} ` : "";
  return {
    rule: "not_worse",
    passed: verdict === "same" || (verdict !== "worse" && adjusted !== null),
    detail: `${verdict}: difference ${signed(difference)} (${name}${intervalText(found)}) over ${count(pairs)} pairs`,
    figures: { pairs, at_worst: lost, baseline, candidate, difference, adjusted, comparisons, verdict },
  };
}

function noDrop({ possibleDrop, verdict }: PairedDifference, limit: number): Omit<GateCheck, "metric"> {
  const passed = possibleDrop !== null && possibleDrop <= limit;
  const worst = possibleDrop === null ? "any size" : decimalBeside(Math.max(0, possibleDrop), [limit]);
  const finding = `a drop of over ${limit} is ${passed ? "" : "not "}ruled out (at worst ${worst})`;
  const caveat = passed && verdict === "worse" ? '; max_drop is an extra check, and "worse" still fails' : "";
  return { rule: "max_drop", passed, detail: finding + caveat };
}

/**
 * Compares a metric, counting the worst score for each row that the baseline scored and the candidate failed or
 * lacks.
 */
function compareAtWorst(
  pairing: Pairing,
  paired: PairedMetric,
  comparisons: number,
): { found: PairedDifference | null; lost: number } {
  const { name, scale, scores } = paired;
  const [before, after] = both([0, 1] as const, (side) => scoresByCase(pairing, side, paired));
  const failed = new Int32Array(pairing.cases);
  scores[1].forEach((score, row) => Number.isNaN(score) && failed[pairing.caseOf[1][row]!]!++);
  const worst = worstScore(scale);
  const pairs = newPairs(scale);
  let lost = 0;
  for (let at = 0; at < pairing.cases; at++) {
    const lostHere = failed[at]! + Math.max(0, pairing.sizes[0][at]! - pairing.sizes[1][at]!);
    const rows = after.scored[at]! + lostHere;
    const times = Math.min(before.scored[at]!, rows);
    if (times === 0) continue;
    lost += lostHere;
    const candidate = (after.sums[at]! + lostHere * mirrored(worst ?? 0, scale)) / rows;
    addCase(pairs, pairing.groupOf?.[at], before.sums[at]! / before.scored[at]!, candidate, times);
  }

  const applicable = scores[0].reduce((rows, score) => rows + Number(score !== NOT_APPLICABLE), 0);
  const { n } = pairs.differences;
  if (n === 0 || n < MIN_COVERAGE * applicable) {
    throw new Refusal(
      "not_comparable",
      `the gate can compare ${name} on only ${n} of the baseline's ${applicable} rows, as the others ` +
        "failed there or are not applicable now; retry the baseline, or list the metrics to gate",
    );
  }
  return { found: lost > 0 && worst === null ? null : comparePairs(pairs, comparisons), lost };
}
