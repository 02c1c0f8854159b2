import { infoOf } from "../../metrics/metric.ts";
import { ObjectNotFound } from "../../ports/bucket.ts";
import { checkServices, planFor } from "../../scoring/check.ts";
import { type Plan, planOf } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { causeOf, Refusal } from "../../util/errors.ts";
import { prepareGate } from "../aggregator/gate.ts";
import { inputName, type Run } from "../run.ts";
import { sizeBatches } from "./batch-size.ts";
import { firstRowsOf, ownInput } from "./input.ts";

/** Owns the input, checks the spec against it and freezes what the scorers must agree on; or refuses. */
export async function prepare(runtime: Runtime, run: Run): Promise<Partial<Run>> {
  try {
    const inputBytes = await ownInput(runtime, run);
    const rows = await firstRowsOf(runtime.bucket(runtime.buckets.work).read(inputName(run.id)), run.spec);
    const checked = planFor(runtime, run.spec, rows);
    await checkServices(runtime, checked, rows);
    const plan = await pinned(runtime, checked);
    const frozen = {
      metrics: plan.metrics.map(infoOf),
      kind: plan.kind,
      inputBytes,
      ...sizeBatches(runtime, plan, rows),
    };
    return { phase: "scoring", step: undefined, spec: await prepareGate(runtime, run, plan), frozen };
  } catch (error) {
    if (error instanceof Refusal) return { stop: causeOf(error) };
    if (!(error instanceof ObjectNotFound)) throw error;
    return {
      stop: { code: "superseded", message: "the dataset was replaced or removed before it could be read" },
    };
  }
}

/** Holds each metric to what it finds now, such as a model's weights, so that its signature tells of a change. */
async function pinned(runtime: Runtime, plan: Plan): Promise<Plan> {
  const { spec, metrics } = plan;
  if (!metrics.some(({ metric }) => "pin" in metric)) return plan;
  const services = { bucket: (name: string) => runtime.bucket(name) };
  const entries = metrics.map(async ({ metric }, i) => ({
    ...spec.metrics![i]!,
    ...(metric.kind !== "computed" && (await metric.pin?.(services))),
  }));
  return planOf({ ...spec, metrics: await Promise.all(entries) }, runtime.settings);
}
