/** Reads a monitor's spec file, lists the monitors, and makes their plans. */
import type { ComputedMetric } from "../metrics/metric.ts";
import { ObjectNotFound } from "../ports/bucket.ts";
import { checkBudget } from "../scoring/check.ts";
import { pinnedSpec } from "../scoring/pin.ts";
import { cachedPlan, type Plan, type PlannedMetric, planOf } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { durationOf } from "../spec/monitor.ts";
import { loadSpec } from "../spec/spec-file.ts";
import type { Spec } from "../spec/spec.ts";
import { SECOND } from "../util/clock.ts";
import { type Cause, causeOf, Refusal, RowFailure } from "../util/errors.ts";
import { rulesOf } from "./alerts/rules.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { isMonitorName } from "./state.ts";

const SPEC_NAMES = ["evalweir.yaml", "evalweir.yml", "evalweir.json"];
const MAX_MONITORS = 1000;

/** A monitor's spec file: what it says, or what is wrong with it. */
export interface Definition {
  generation: string;
  spec?: Spec;
  error?: Cause;
}

const definitions = (): Map<string, Definition> => new Map();

/** Reads the monitor's spec file, or returns undefined if there is none. Each generation is parsed once. */
export async function readDefinition(runtime: Runtime, name: string): Promise<Definition | undefined> {
  if (!isMonitorName(name)) return undefined;
  const bucket = runtime.bucket(runtime.buckets.datasets);
  const known = runtime.state.get(definitions);
  for (const specName of SPEC_NAMES) {
    const file = await bucket.stat(`monitors/${name}/${specName}`);
    if (!file) continue;
    const { generation } = file;
    if (known.get(name)?.generation === generation) return known.get(name);
    try {
      const spec = await loadSpec(bucket, file);
      check(spec, runtime);
      known.set(name, { generation, spec });
    } catch (error) {
      if (error instanceof ObjectNotFound) return readDefinition(runtime, name);
      if (!(error instanceof Refusal)) throw error;
      known.set(name, { generation, error: causeOf(error) });
    }
    return known.get(name);
  }
  return undefined;
}

function check(spec: Spec, { settings, profile }: Runtime): void {
  if (!spec.metrics?.length) throw new Refusal("bad_spec", "a monitor must name its `metrics`");
  if (spec.group_by !== undefined || spec.trials !== undefined)
    throw new Refusal(
      "bad_spec",
      "`group_by` and `trials` are for runs; to a monitor each event is one case",
    );
  const retention = spec.monitor?.retention;
  if (retention !== undefined && durationOf(retention) < profile.shortestRetention)
    throw new Refusal(
      "bad_spec",
      `a deployment cannot erase text within a \`retention\` of under ${profile.shortestRetention / SECOND}s; raise it, or set \`store_text: false\` in its place`,
    );
  if (spec.sample !== undefined)
    throw new Refusal(
      "bad_spec",
      "`sample` is for runs; to score a share of the events, set `monitor.sample`",
    );
  checkBudget(spec, settings);
  rulesOf(spec, planOf(spec, settings).metrics);
}

/**
 * The monitors that have a spec file, or once had one, in order of name. Each has a stamp that changes whenever its
 * document or its spec file does.
 */
export async function monitorStamps(runtime: Runtime): Promise<Map<string, string>> {
  const stored = await runtime.store.query(MONITOR_COLLECTIONS.monitors, { limit: MAX_MONITORS });
  const stamps = new Map(stored.map(({ id, version }) => [id, version]));
  for await (const file of runtime.bucket(runtime.buckets.datasets).list("monitors/")) {
    const [, name = "", specName = ""] = file.name.split("/");
    if (SPEC_NAMES.includes(specName) && isMonitorName(name))
      stamps.set(name, `${stamps.get(name) ?? ""} ${file.generation}`);
  }
  return new Map([...stamps].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export async function monitorNames(runtime: Runtime): Promise<string[]> {
  return [...(await monitorStamps(runtime)).keys()];
}

export function unknownMonitor(runtime: Runtime, name: string): Refusal {
  const fix = isMonitorName(name)
    ? `put its spec at ${runtime.bucket(runtime.buckets.datasets).uri(`monitors/${name}/evalweir.yaml`)}`
    : "a name has up to 80 letters, digits, `_`, `-` or `.`";
  return new Refusal("not_found", `there is no monitor ${JSON.stringify(name.slice(0, 100))}; ${fix}`);
}

/**
 * The plan of a spec that was valid once. It never refuses: if the spec no longer works, as when a redeploy has
 * removed its custom metric, the plan fails every event with that cause.
 */
export function planOfMonitor(runtime: Runtime, spec: Spec): Plan {
  try {
    return cachedPlan(runtime, "monitor", spec);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return failingPlan(spec, error);
  }
}

/**
 * The spec with the weights that its neural models have now, so that new weights start a new baseline. A model that
 * cannot be used stays unpinned, and its events fail with the cause.
 */
export async function specAsPinned(runtime: Runtime, spec: Spec): Promise<Spec> {
  try {
    return await pinnedSpec(runtime, planOfMonitor(runtime, spec));
  } catch (error) {
    if (error instanceof Refusal) return spec;
    throw error;
  }
}

export const isUnavailable = ({ signature }: PlannedMetric): boolean => signature.endsWith("|unavailable");

/**
 * A plan that fails every event. It has signatures of its own, so its events share no window or baseline with scored
 * ones.
 */
function failingPlan(spec: Spec, { code, message }: Refusal): Plan {
  const metric: ComputedMetric = {
    kind: "computed",
    inputs: [],
    signature: {},
    score() {
      throw new RowFailure(code, message);
    },
  };
  const metrics = spec.metrics!.map(({ metric: type, name = type }): PlannedMetric => ({
    name,
    signature: `metric:${type}|unavailable`,
    better: "higher",
    metric,
  }));
  return { spec, metrics, inference: undefined, kind: "computed" };
}
