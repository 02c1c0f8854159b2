/** A gate's `require` checks: conditions on a run's own figures. */
import type { PlannedMetric } from "../../scoring/plan.ts";
import { conditionsOf } from "../../spec/gate.ts";
import { isNearlyEqual } from "../../stats/moments.ts";
import { Refusal } from "../../util/errors.ts";
import { count, decimalBeside, plural } from "../../util/number-text.ts";
import { didYouMean } from "../../util/validate.ts";
import { type GateCheck, PASS_RATE, type Summary } from "../summary.ts";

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
  return Object.entries(required).map(([key, text]) => {
    const metric = fullKey(key);
    const conditions = conditionsOf(text)!;
    const limits = conditions.map(({ limit }) => limit);
    const { ends, said } = possibleValues(summary, metric, limits);
    const passed = ends?.every((end) => conditions.every((condition) => holds(end, condition)));
    return { metric, rule: "require", passed: passed ?? false, detail: `needs ${text.trim()}; ${said}` };
  });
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

function holds(value: number, { operator, limit }: { operator: string; limit: number }): boolean {
  if (isNearlyEqual(value, limit)) return operator.includes("=");
  return operator.startsWith(value > limit ? ">" : "<");
}
