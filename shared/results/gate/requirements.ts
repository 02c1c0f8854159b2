/** A gate's `require` checks: conditions on a run's own figures. */
import type { PlannedMetric } from "../../scoring/plan.ts";
import { type Condition, conditionsOf } from "../../spec/gate.ts";
import type { Interval } from "../../stats/interval.ts";
import { isNearlyEqual } from "../../stats/moments.ts";
import { type Look, meanMargins } from "../../stats/sequential.ts";
import { Refusal } from "../../util/errors.ts";
import { count, decimalBeside, plural } from "../../util/number-text.ts";
import { didYouMean } from "../../util/validate.ts";
import { type GateCheck, PASS_RATE, type Summary } from "../summary.ts";
import { lookAt, onSample } from "./look.ts";

/** Refuses a key of `require` that the run's summary will not have. Only the rows can tell if it has pass@K. */
export function checkRequiredKeys(keys: string[], metrics: PlannedMetric[]): void {
  const known = metrics.flatMap(({ name, metric }) => {
    const extras = metric.summarize?.({ scored: 0, counts: [], categories: new Map() }).summary ?? {};
    const figures = ["mean", "std", ...(metric.corpus ? ["corpus"] : []), ...Object.keys(extras)];
    return figures.map((figure) => `${name}/${figure}`);
  });
  const unknown = keys.find(
    (key) => key !== "row_count" && !known.includes(fullKey(key).replace(PASS_RATE, "/mean")),
  );
  if (unknown === undefined) return;
  const hint = didYouMean(fullKey(unknown), known);
  throw new Refusal("bad_spec", `gate.require: the run has no figure ${JSON.stringify(unknown)}${hint}`);
}

export function requirementChecks(summary: Summary, required: Record<string, string>): GateCheck[] {
  const look = lookAt(summary.run, Object.keys(required).length);
  return Object.entries(required).map(([key, text]) => {
    const metric = fullKey(key);
    const conditions = conditionsOf(text)!;
    const limits = conditions.map(({ limit }) => limit);
    const { ends, said } = possibleValues(summary, metric, limits);
    const passed = ends?.every((end) => conditions.every((condition) => holds(end, condition)));
    const detail = `needs ${text.trim()}; ${said}`;
    const margins = look && marginsOf(summary, metric, look);
    const whole = ends && margins && holdsForAllRows(ends, margins, conditions);
    return onSample({ metric, rule: "require", passed: passed ?? false, detail }, look, whole);
  });
}

/** How far the figure of all rows may lie below and above the sample's. Known only for a mean and the row count. */
function marginsOf(
  { summary_metrics, statistics, run }: Summary,
  key: string,
  look: Look,
): Interval | undefined {
  if (key === "row_count") return [0, run.sample!.of - run.sample!.rows];
  const [name = "", kind] = key.split("/");
  if (kind !== "mean" || !Object.hasOwn(statistics, name)) return undefined;
  const { ci95, bounds, scored, failed, cases = scored } = statistics[name]!;
  if (!ci95 || !bounds) return undefined;
  // The share of failed rows is an estimate too. Their count's 95% margin is about twice its root.
  const ofFailed = failed > 0 ? (2 * (bounds[1] - bounds[0])) / Math.sqrt(failed) : 0;
  return meanMargins(summary_metrics[key]!, [ci95[0] - ofFailed, ci95[1] + ofFailed], cases, look);
}

/** Undefined if a limit that could decide it lies within the margins. */
function holdsForAllRows(
  ends: number[],
  [below, above]: Interval,
  conditions: Condition[],
): boolean | undefined {
  const outcomes = ends.flatMap((end) =>
    conditions.map((condition) =>
      end - below <= condition.limit && condition.limit <= end + above ? undefined : holds(end, condition),
    ),
  );
  return outcomes.includes(false) ? false : outcomes.includes(undefined) ? undefined : true;
}

function fullKey(key: string): string {
  return key === "row_count" || key.includes("/") ? key : `${key}/mean`;
}

/** The lowest and highest value that a figure could have, whatever the failed rows had scored. No `ends` if unknown. */
function possibleValues(
  { summary_metrics, statistics }: Summary,
  key: string,
  limits: number[],
): { ends?: number[]; said: string } {
  const [name = "", kind = ""] = key.split("/");
  const { failed = 0, scored = 0, bounds, corpus } = Object.hasOwn(statistics, name) ? statistics[name]! : {};
  const value = kind === "corpus" ? corpus : summary_metrics[key];
  if (typeof value !== "number") return { said: "it has no value" };
  const shown = key === "row_count" ? count : (figure: number): string => decimalBeside(figure, limits);
  if (failed === 0) return { ends: [value], said: `it is ${shown(value)}` };

  const asRate = [0, failed].map((more) => (value * scored + more) / (scored + failed));
  const ends = kind === "mean" ? bounds : kind.endsWith("_rate") ? asRate : null;
  const rows = plural(failed, "failed row");
  return ends
    ? { ends, said: `with ${rows} it lies between ${ends.map(shown).join(" and ")}` }
    : { said: `it is ${shown(value)}, but ${rows} could make it anything` };
}

function holds(value: number, { operator, limit }: Condition): boolean {
  if (isNearlyEqual(value, limit)) return operator.includes("=");
  return operator.startsWith(value > limit ? ">" : "<");
}
