/** Turns a spec's `monitor.alerts` into checked rules, with their defaults. */
import { infoOf, type MetricInfo } from "../../metrics/metric.ts";
import type { AlertRule } from "../../spec/monitor.ts";
import type { Spec } from "../../spec/spec.ts";
import type { Range } from "../../stats/interval.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { didYouMean } from "../../util/validate.ts";

const DEFAULT_FAILED = 0.02;
const DEFAULT_SILENCE = "24h";
const DEFAULT_MIN_EVENTS = 10;

type Condition =
  | { kind: "drift"; metric: MetricInfo; range: Range; baseline?: number | string }
  | { kind: "threshold"; metric: MetricInfo; threshold: number; minEvents: number }
  | { kind: "failures"; share: number }
  | { kind: "silence"; duration: string };

/** `key` changes whenever the meaning of the rule's scores does, and a new key starts a new baseline. */
export type Rule = Condition & { key: string };

/** Adds a rule for failures to any others, since a failing metric gives no scores and so could raise no alert. */
export function rulesOf(spec: Spec, metrics: MetricInfo[]): Rule[] {
  const given: AlertRule[] = spec.monitor?.alerts ?? [
    ...metrics.filter(({ range }) => range).map(({ name }) => ({ metric: name })),
    { silence: DEFAULT_SILENCE },
  ];
  const lacksFailures = given.length > 0 && given.every(({ failed }) => failed === undefined);
  const all = lacksFailures ? [...given, { failed: spec.max_failed || DEFAULT_FAILED }] : given;
  const rules = all.map((rule): Rule => {
    const condition = conditionOf(rule, metrics);
    return { ...condition, key: idOf(condition, "metric" in condition && spec.columns) };
  });
  return [...new Map(rules.map((rule) => [rule.key, rule])).values()];
}

function conditionOf(rule: AlertRule, metrics: MetricInfo[]): Condition {
  if (rule.failed !== undefined) return { kind: "failures", share: rule.failed };
  if (rule.silence !== undefined) return { kind: "silence", duration: rule.silence };

  const found = metrics.find(({ name }) => name === rule.metric);
  if (!found) {
    const names = metrics.map(({ name }) => name);
    throw badRule(
      `${JSON.stringify(rule.metric)} is not one of the metrics${didYouMean(rule.metric!, names)}`,
    );
  }
  const metric = infoOf(found);
  const { baseline, threshold, range = metric.range } = rule;
  const level = threshold ?? baseline;
  if (range && typeof level === "number" && (level < range[0] || level > range[1])) {
    throw badRule(`${level} is outside the scores of ${metric.name}, ${range[0]} to ${range[1]}`);
  }
  if (threshold !== undefined) {
    return { kind: "threshold", metric, threshold, minEvents: rule.min_events ?? DEFAULT_MIN_EVENTS };
  }
  if (!range) throw badRule(`${metric.name} has no bounds; add \`range: [lowest, highest]\` to its alert`);
  return { kind: "drift", metric, range, baseline };
}

function badRule(message: string): Refusal {
  return new Refusal("bad_spec", `monitor.alerts: ${message}`);
}
