/** Prepares a matrix: checks every variant before any starts, and says which run each one is. */
import type { Row } from "../../dataset/rows/row.ts";
import { priceOf } from "../../models/budget/prices.ts";
import { checkRequiredKeys } from "../../results/gate/requirements.ts";
import { caseKeysFor } from "../../scoring/case-key.ts";
import { checkPrices, checkRunnable, planFor } from "../../scoring/check.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Spec, withoutLimits } from "../../spec/spec.ts";
import { type Variant, variantsOf } from "../../spec/variants.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { finalStatusOf, type Run, type VariantRun } from "../run.ts";
import { getRun } from "../store.ts";
import { attemptsFrom, nextId } from "../triggers/retry.ts";

/** Returns the changes to the parent's document. */
export async function prepareMatrix(runtime: Runtime, run: Run, rows: Row[]): Promise<Partial<Run>> {
  const { spec, plans, needsCosts } = planMatrix(runtime, run.spec, rows);
  for (const plan of plans) await checkRunnable(runtime, plan, rows);
  const variants = await Promise.all(variantsOf(spec).map((variant) => runOf(runtime, run, variant)));
  return { phase: "scoring", step: undefined, spec, variants, needsCosts };
}

/** Plans each variant. If the spec names no metrics, it gets the columns' own, with latency and, if known, cost. */
export function planMatrix(
  runtime: Runtime,
  given: Spec,
  rows: Row[],
): { spec: Spec; plans: Plan[]; needsCosts?: true } {
  const plansOf = (spec: Spec): Plan[] =>
    variantsOf(spec).map((variant) => {
      try {
        return planFor(runtime, variant.spec, rows);
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(error.code, `${variant.name}: ${error.message}`) : error;
      }
    });
  let spec = given;
  if (!given.metrics?.length) {
    const found = plansOf(given).map((plan) => plan.spec);
    const arePriced = found.every(({ model }) => priceOf(runtime.settings.models, model!));
    const names = new Set(["latency", ...(arePriced ? ["cost"] : [])]);
    const quality = found[0]!.metrics!.filter(({ metric }) => !names.has(metric));
    spec = { ...given, metrics: [...quality, ...names.values().map((metric) => ({ metric }))] };
  }
  const plans = plansOf(spec);
  if (spec.sample !== undefined) checkSameCases(plans, rows);
  const needsCosts = checkPrices(plans, rows, runtime.settings);
  checkRequiredKeys(Object.keys(spec.gate?.require ?? {}), plans[0]!.metrics);
  return { spec, plans, needsCosts };
}

/** A row's key can depend on the columns that a prompt uses, and variants with other keys would take other samples. */
function checkSameCases(plans: Plan[], rows: Row[]): void {
  const keys = new Set(plans.map(({ spec }) => rows.map(caseKeysFor(spec)).join()));
  if (keys.size > 1)
    throw new Refusal(
      "bad_spec",
      "the prompts use different columns, so a `sample` needs an `id` in each row",
    );
}

/** A retry of the matrix keeps a variant's run if that succeeded under the same spec, and else is its next attempt. */
async function runOf({ store }: Runtime, parent: Run, { name, cell, spec }: Variant): Promise<VariantRun> {
  const family = idOf(parent.family, cell);
  const key = idOf(withoutLimits(spec));
  const first = await getRun(store, family);
  if (!first) return { name, key, family, id: family, attempt: 1 };
  const last = (await attemptsFrom(store, first.data)).at(-1)!;
  const stands = finalStatusOf(last) === "succeeded" && last.origin.matrix?.key === key;
  return { name, key, family, id: stands ? last.id : nextId(last), attempt: last.attempt + (stands ? 0 : 1) };
}
