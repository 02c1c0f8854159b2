/** A gate's checks against its baseline: no metric fell too far, and no drop beyond `max_drop` is possible. */
import { fallLimit, fellPast, FEW_PAIRS, passesGate } from "../../stats/fall.ts";
import { comparePairs, type PairedDifference, type Pairs } from "../../stats/paired.ts";
import { worstScore } from "../../stats/scale.ts";
import { wholePassesGate, wholeRulesOutDrop } from "../../stats/sequential.ts";
import { absentIfRefused, Refusal } from "../../util/errors.ts";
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
import type { NotCompared } from "../compare/comparison.ts";
import { MIN_COVERAGE, pairsAtWorst } from "../compare/lost-rows.ts";
import { type Both, both, type Pairing } from "../compare/pairing.ts";
import { mismatchWarning } from "../compare/same-dataset.ts";
import { NOT_APPLICABLE } from "../compare/score-table.ts";
import { lackingShare, unsampledCases } from "../compare/unsampled.ts";
import { intervalName, intervalText } from "../compare/wording.ts";
import { rowCountOf, type StoredResult } from "../rows.ts";
import { shareOf } from "../sample.ts";
import type { GateCheck, GateResult } from "../summary.ts";
import { lookAt, looksOf, onSample } from "./look.ts";

/** Sizes of a fall, by metric. */
export interface FallLimits {
  /** The observed fall that passes. */
  tolerate?: Record<string, number>;
  /** The fall that the interval must rule out. */
  maxDrop?: Record<string, number>;
}

export type BaselineRules = AlignOptions & FallLimits;

export type Findings = Pick<GateResult, "checks" | "warning">;

/**
 * The metrics that a spec's gate compares. It needs only signatures, so it can refuse before the candidate is scored.
 * Unless the rules list the metrics, both runs must have the `required` ones.
 */
export function gatedMetrics(
  summaries: Both<RunSignatures>,
  { metrics, ...limits }: BaselineRules,
  required: string[] = [],
): string[] {
  const { common, notCompared } = commonMetrics(summaries, metrics);
  if (common.length === 0) throw noCommonMetric(summaries, notCompared);
  refuseChangedMetrics(notCompared, metrics ?? required);
  refuseUnusedLimits(limits, common);
  return common;
}

/** Refuses if a metric would silently leave the gate, because its options or its judge changed or a run lacks a `required` one. */
export function refuseChangedMetrics(notCompared: NotCompared[], required: string[]): void {
  const lost = notCompared.find(
    ({ metric, code }) => code.startsWith("different_") || required.includes(metric),
  );
  if (!lost) return;
  throw new Refusal(
    "not_comparable",
    `the gate cannot compare ${lost.metric}, as ${lost.reason}; score both runs alike, or list the metrics to gate`,
  );
}

export function refuseUnusedLimits({ tolerate, maxDrop }: FallLimits, compared: string[]): void {
  for (const [key, sizes = {}] of Object.entries({ tolerate, max_drop: maxDrop })) {
    const unused = Object.keys(sizes).find((name) => !compared.includes(name));
    if (unused === undefined) continue;
    throw new Refusal(
      "not_comparable",
      `${key} names ${unused}, which is not among the metrics that are compared`,
    );
  }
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
    checks: baselineChecks(pairing, pairedMetrics, names.length, rules),
    warning: mismatchWarning(pairing),
  };
}

/**
 * The checks that fail against the start of a series. They use the rows and metrics that the two runs still share, as
 * a dataset may change on the way. Undefined if they share too little to be compared.
 */
export async function fallsSince(
  results: Both<StoredResult>,
  rules: BaselineRules,
): Promise<GateCheck[] | undefined> {
  const summaries = both(results, ({ summary }) => summary);
  const names = commonMetrics(summaries, rules.metrics).common;
  if (names.length === 0) return undefined;
  const pairing = (await align([...results], names, rules).catch(absentIfRefused))?.pairings[0];
  if (!pairing) return undefined;
  const { tolerate = {} } = rules;
  // A second chance to fail, so it gets half the error rate. With the baseline's checks, false failures stay under 5%.
  const tests = 2 * names.length * looksOf(summaries[1].run);
  return names.flatMap((metric) => {
    const paired = pairedMetricOf(pairing, metric);
    const worst = worstScore(paired.scale);
    const { pairs, lost } = pairsAtWorst(pairing, paired, worst ?? 0, false);
    if (pairs.differences.n === 0 || (lost > 0 && worst === null)) return [];
    const tolerated = Object.hasOwn(tolerate, metric) ? tolerate[metric] : undefined;
    const { rule, passed, detail } = notWorse(comparePairs(pairs, tests)!, lost, tests, tolerated);
    return passed
      ? []
      : { metric, rule, passed, detail: `since run ${summaries[0].run.id} began the series, ${detail}` };
  });
}

export function baselineChecks(
  pairing: Pairing,
  pairedMetrics: PairedMetric[],
  comparisons: number,
  { tolerate = {}, maxDrop = {} }: FallLimits,
): GateCheck[] {
  const [baseline, candidate] = both(pairing.tables, ({ result }) => result.summary.run);
  const look = lookAt(candidate, comparisons, baseline);
  if (look) requireSharedSample(pairing);
  const doubt = lackingShare(pairing);
  return pairedMetrics.flatMap((paired): GateCheck[] => {
    const metric = paired.name;
    const { pairs, lost } = pairsToGate(pairing, paired);
    const found = pairs && comparePairs(pairs, comparisons);
    if (!found) {
      const detail = `${lost} of the rows failed or are missing, and its scale has no worst score to count them at`;
      return [{ metric, rule: "not_worse", passed: false, detail }];
    }
    const tolerated = Object.hasOwn(tolerate, metric) ? tolerate[metric] : undefined;
    const whole = look && wholePassesGate(found, look, tolerated, doubt);
    if (lost > (1 - MIN_COVERAGE) * found.pairs) {
      const detail = `${lost} of ${found.pairs} rows failed or are missing`;
      return [onSample({ metric, rule: "not_worse", passed: false, detail }, look, whole)];
    }
    const counted = lost > 0 ? `, with ${lost} failed or missing at their worst` : "";
    // A difference that can end the run is shown with an interval that allows for every look.
    const tests = comparisons * (whole === undefined ? 1 : looksOf(candidate));
    const main = notWorse(tests > comparisons ? comparePairs(pairs, tests)! : found, lost, tests, tolerated);
    const failsAsWorse = main.rule === "not_worse" && main.figures!.verdict === "worse";
    const checks = [onSample(main, look, whole)];
    if (Object.hasOwn(maxDrop, metric)) {
      const drop = maxDrop[metric]!;
      const isRuledOut = look && wholeRulesOutDrop(found, look, drop, doubt);
      checks.push(onSample(noDrop(found, drop, failsAsWorse), look, isRuledOut));
    }
    return checks.map((check) => ({ metric, ...check, detail: check.detail + counted }));
  });
}

/** Two samples hold the same cases only if their rows have the same keys. */
function requireSharedSample({ tables, paired }: Pairing): void {
  const rows = Math.min(...tables.map(({ result }) => rowCountOf(result)));
  const areSamples = tables.every(({ result }) => shareOf(result.summary.run.sample) < 1);
  if (!areSamples || paired >= MIN_COVERAGE * rows) return;
  throw new Refusal(
    "not_comparable",
    `the two samples share only ${paired} of ${rows} rows; give each row an \`id\` that is the same in every run, ` +
      "or score the baseline whole",
  );
}

function notWorse(
  found: PairedDifference,
  lost: number,
  comparisons: number,
  tolerated: number | undefined,
): Omit<GateCheck, "metric"> {
  const { pairs, baseline, candidate, difference, adjusted, verdict } = found;
  const name = adjusted && verdict !== "same" ? `${intervalName(comparisons)} ` : "";
  const remark = remarkOn(found, tolerated);
  return {
    rule: tolerated === undefined ? "not_worse" : "tolerate",
    passed: passesGate(found, tolerated),
    detail: `${[verdict, remark].filter(Boolean).join(", ")}: difference ${signed(difference)} (${name}${intervalText(found)}) over ${count(pairs)} pairs`,
    figures: {
      pairs,
      at_worst: lost,
      baseline,
      candidate,
      difference,
      adjusted,
      comparisons,
      verdict,
      remark,
    },
  };
}

/** Says what decided the check, where the verdict did not. */
function remarkOn(found: PairedDifference, tolerated: number | undefined): string | undefined {
  const isPast = fellPast(found, fallLimit(found, tolerated));
  if (tolerated !== undefined) return `${isPast ? "fell by more than" : "within"} the tolerated ${tolerated}`;
  if (!isPast || found.verdict === "worse") return undefined;
  return `but fell by over a tenth of the scale on under ${FEW_PAIRS} cases`;
}

function noDrop(
  { possibleDrop }: PairedDifference,
  limit: number,
  failsAsWorse: boolean,
): Omit<GateCheck, "metric"> {
  const passed = possibleDrop !== null && possibleDrop <= limit;
  const worst = possibleDrop === null ? "any size" : decimalBeside(Math.max(0, possibleDrop), [limit]);
  const finding = `a drop of over ${limit} is ${passed ? "" : "not "}ruled out (at worst ${worst})`;
  const caveat = passed && failsAsWorse ? '; to allow a fall use tolerate, as "worse" still fails' : "";
  return { rule: "max_drop", passed, detail: finding + caveat };
}

/**
 * A metric's pairs, with the worst score for each row that the baseline scored and the candidate failed or lacks. Null
 * if there are such rows and the scale has no worst score.
 */
function pairsToGate(pairing: Pairing, paired: PairedMetric): { pairs: Pairs | null; lost: number } {
  const { name, scale, scores } = paired;
  const worst = worstScore(scale);
  const { pairs, lost } = pairsAtWorst(pairing, paired, worst ?? 0, true);

  const unsampled = unsampledCases(pairing);
  const applicable = scores[0].reduce(
    (rows, score, row) => rows + Number(score !== NOT_APPLICABLE && !unsampled[pairing.caseOf[0][row]!]),
    0,
  );
  const { n } = pairs.differences;
  if (n === 0 || n < MIN_COVERAGE * applicable) {
    throw new Refusal(
      "not_comparable",
      `the gate can compare ${name} on only ${n} of the baseline's ${applicable} rows, as the others ` +
        "failed there or are not applicable now; retry the baseline, or list the metrics to gate",
    );
  }
  return { pairs: lost > 0 && worst === null ? null : pairs, lost };
}
