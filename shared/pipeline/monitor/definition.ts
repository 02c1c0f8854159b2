import { Refusal } from "../../errors.ts";
import { ObjectNotFound } from "../../ports.ts";
import type { Cause } from "../../report/summary.ts";
import { planOf } from "../../spec/plan.ts";
import type { Settings } from "../../spec/settings.ts";
import { readSpecFile } from "../../spec/spec-file.ts";
import { parseSpec, type Spec } from "../../spec/spec.ts";
import { checkBudget } from "../check.ts";
import type { Pipeline } from "../pipeline.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { rulesOf } from "./rules.ts";
import { isMonitorName } from "./state.ts";

const SPEC_NAMES = ["evalweir.yaml", "evalweir.yml", "evalweir.json"];
const MAX_MONITORS = 1000;

/** A monitor's spec file: what it says, or what is wrong with it. */
export interface Definition {
  generation: string;
  spec?: Spec;
  error?: Cause;
}

const definitions = new WeakMap<Pipeline, Map<string, Definition>>();

/** Undefined if there is no such file. Each generation is parsed once. */
export async function readDefinition(pipeline: Pipeline, name: string): Promise<Definition | undefined> {
  if (!isMonitorName(name)) return undefined;
  const bucket = pipeline.bucket(pipeline.buckets.datasets);
  const known = definitions.get(pipeline) ?? new Map<string, Definition>();
  definitions.set(pipeline, known);
  for (const specName of SPEC_NAMES) {
    const file = await bucket.stat(`monitors/${name}/${specName}`);
    if (!file) continue;
    const { generation } = file;
    if (known.get(name)?.generation === generation) return known.get(name);
    try {
      const spec = parseSpec(await readSpecFile(bucket, file), bucket.uri(file.name));
      check(spec, pipeline.settings);
      known.set(name, { generation, spec });
    } catch (error) {
      if (error instanceof ObjectNotFound) return readDefinition(pipeline, name);
      if (!(error instanceof Refusal)) throw error;
      known.set(name, { generation, error: { code: error.code, message: error.message } });
    }
    return known.get(name);
  }
  return undefined;
}

function check(spec: Spec, settings: Settings): void {
  if (!spec.metrics?.length) throw new Refusal("bad_spec", "a monitor must name its `metrics`");
  checkBudget(spec, settings);
  rulesOf(spec, planOf(spec, settings).metrics);
}

/** Those that have a spec file, and those that once had one. */
export async function monitorNames(pipeline: Pipeline): Promise<string[]> {
  const stored = await pipeline.store.query(MONITOR_COLLECTIONS.monitors, { limit: MAX_MONITORS });
  const names = new Set(stored.map(({ id }) => id));
  for await (const file of pipeline.bucket(pipeline.buckets.datasets).list("monitors/")) {
    const [, name = "", specName = ""] = file.name.split("/");
    if (SPEC_NAMES.includes(specName) && isMonitorName(name)) names.add(name);
  }
  return [...names].sort();
}

export function unknownMonitor(pipeline: Pipeline, name: string): Refusal {
  const fix = isMonitorName(name)
    ? `put its spec at ${pipeline.bucket(pipeline.buckets.datasets).uri(`monitors/${name}/evalweir.yaml`)}`
    : "a name has up to 80 letters, digits, `_`, `-` or `.`";
  return new Refusal("not_found", `there is no monitor ${JSON.stringify(name.slice(0, 100))}; ${fix}`);
}
