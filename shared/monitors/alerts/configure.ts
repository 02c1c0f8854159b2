/** Brings a monitor's watchers in line with its spec file, and raises an alert if that file is broken. */
import type { MetricInfo } from "../../metrics/metric.ts";
import { findResult } from "../../runs/find-result.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { newDetector } from "../../stats/drift.ts";
import type { Moments } from "../../stats/moments.ts";
import { SECOND } from "../../util/clock.ts";
import { type Cause, Refusal } from "../../util/errors.ts";
import { type Definition, planOfMonitor, specAsPinned } from "../definition.ts";
import { hasWithdrawn, optionsOf } from "../options.ts";
import type { Monitor, Watcher } from "../state.ts";
import { openAlert, resolveAlert } from "./open-and-resolve.ts";
import { OUTAGE_RULE } from "./outage.ts";
import { type Rule, rulesOf } from "./rules.ts";
import { upgradeThreshold } from "./thresholds.ts";

const SPEC_RULE = "spec";
/**
 * How long the spec file may be missing. Editors remove a file to replace it, which must not lose a learned baseline.
 */
const REPLACED_WITHIN = 5 * SECOND;

/**
 * Changes the monitor in place. An unchanged rule keeps its state. Rules are compared even if the file is unchanged,
 * because the default judge or a custom metric's code may have changed.
 */
export async function configure(
  runtime: Runtime,
  monitor: Monitor,
  definition: Definition | undefined,
): Promise<void> {
  const now = runtime.clock.now();
  monitor.watchers = monitor.watchers.map((watcher) =>
    watcher.kind === "threshold" ? upgradeThreshold(watcher, optionsOf(monitor.spec!).grace) : watcher,
  );
  monitor.missingSince = definition ? undefined : (monitor.missingSince ?? now);
  if (!definition && now - monitor.missingSince! < REPLACED_WITHIN) return;

  let error: Cause | undefined = definition?.error;
  if (!definition) monitor.watchers = [];
  if (definition?.spec) {
    const { spec } = definition;
    const watchers: Watcher[] = [];
    const { metrics } = planOfMonitor(runtime, await specAsPinned(runtime, spec));
    for (const rule of rulesOf(spec, metrics)) {
      try {
        watchers.push(
          monitor.watchers.find(({ key }) => key === rule.key) ?? (await watcherFor(runtime, rule)),
        );
      } catch (fault) {
        if (!(fault instanceof Refusal)) throw fault;
        error ??= { code: "bad_baseline", message: `monitor.alerts: ${fault.message}` };
      }
    }
    if (hasWithdrawn(monitor.spec, spec)) monitor.withdrawals = (monitor.withdrawals ?? 0) + 1;
    Object.assign(monitor, { spec, watchers });
  }
  Object.assign(monitor, { error, generation: definition?.generation });

  for (const { rule } of monitor.alerts) {
    const isGone =
      ![SPEC_RULE, OUTAGE_RULE].includes(rule) && !monitor.watchers.some(({ key }) => key === rule);
    if (isGone) resolveAlert(monitor, rule, now, "rule_changed");
  }
  if (error) openAlert(monitor, SPEC_RULE, { kind: "spec", message: error.message, event_ids: [] }, now);
  else resolveAlert(monitor, SPEC_RULE, now, definition ? "recovered" : "rule_changed");
}

async function watcherFor(runtime: Runtime, rule: Rule): Promise<Watcher> {
  switch (rule.kind) {
    case "silence":
      return rule;
    case "threshold":
      return { ...rule, windows: [], judgedUntil: 0, forgottenUntil: 0 };
    case "failures":
      return { ...rule, detector: newDetector({ range: [0, 1], better: "lower" }, rule.share), evidence: [] };
    case "drift": {
      const { metric, range, baseline } = rule;
      const { source, level } =
        typeof baseline === "string"
          ? await baselineOfRun(runtime, baseline, metric)
          : { source: baseline === undefined ? "learned" : "fixed", level: baseline };
      return {
        ...rule,
        source,
        detector: newDetector({ range, better: metric.better }, level),
        evidence: [],
      };
    }
  }
}

async function baselineOfRun(
  runtime: Runtime,
  reference: string,
  { name, signature }: MetricInfo,
): Promise<{ source: string; level: Moments }> {
  const { run, statistics, summary_metrics: figures } = (await findResult(runtime, reference)).summary;
  const measured = Object.hasOwn(statistics, name) ? statistics[name] : undefined;
  if (measured?.signature !== signature) {
    const problem = measured
      ? `measured ${name} in another way (${measured.signature})`
      : `has no metric ${name}`;
    throw new Refusal("bad_baseline", `run ${run.id} ${problem}; run it again with the monitor's metrics`);
  }
  const { scored, cases: n = scored, standard_error: error, distribution } = measured;
  const mean = figures[`${name}/mean`] ?? 0;
  const ends = [mean, ...distribution.map(([score]) => score)];
  const m2 = (typeof error === "number" ? error ** 2 * n : (figures[`${name}/std`] ?? 0) ** 2) * (n - 1);
  return { source: run.id, level: { n, sum: mean * n, m2, min: Math.min(...ends), max: Math.max(...ends) } };
}
