/** Moves a matrix on: starts, stops and wakes its variants, which are ordinary runs, until all have ended. */
import { addUsage, NO_USAGE, rounded } from "../../models/budget/usage.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Spec, withNewLimits } from "../../spec/spec.ts";
import { variantsOf } from "../../spec/variants.ts";
import type { Cause } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { wake } from "../queue-messages.ts";
import { inputName, type Run, type VariantRun, WORK_LOST } from "../run.ts";
import { saveRun, setLimits, stopRun, variantRunsOf } from "../store.ts";
import { newRun } from "../triggers/start.ts";

/** Safe to repeat. Once every variant is done, it returns the parent with their rows, usage and cause. */
export async function advanceVariants(runtime: Runtime, parent: Run): Promise<Run | undefined> {
  const runs = await variantRunsOf(runtime.store, parent);
  if (runs.every((run): run is Run => run?.phase === "done")) return withTotals(parent, runs);

  const variants = variantsOf(parent.spec);
  await Promise.all(
    parent.variants!.map(async (variant, i) => {
      const run = runs[i];
      if (run?.phase === "done") return;
      const { spec } = variants[i]!;
      if (!run) await create(runtime, parent, variant, spec);
      else if (parent.stop) await stopRun(runtime, run.id, parent.stop);
      // A command that resumes a matrix may bring another budget, rate or service tier.
      else if (idOf(withNewLimits(run.spec, spec)) !== idOf(run.spec))
        await setLimits(runtime.store, run.id, spec);
      await wake(runtime.queue, variant.id);
    }),
  );
  return undefined;
}

async function create(
  runtime: Runtime,
  parent: Run,
  { id, key, family, attempt }: VariantRun,
  spec: Spec,
): Promise<void> {
  const { dataset, uploadedAt, useCache, origin, needsCosts } = parent;
  const input = await runtime.bucket(runtime.buckets.work).stat(inputName(parent.id));
  const run = newRun(runtime, {
    id,
    family,
    attempt,
    dataset,
    uploadedAt,
    useCache,
    origin: {
      folder: "runs",
      attended: origin.attended,
      labels: origin.labels,
      matrix: { id: parent.id, family: parent.family, key },
    },
    sources: input ? [input] : [],
    spec: { ...spec, experiment: spec.experiment ?? `matrix-${parent.family}` },
  });
  const lost = input ? undefined : WORK_LOST;
  await saveRun(runtime.store, { ...run, needsCosts, stop: parent.stop ?? lost ?? run.stop }, null);
}

function withTotals(parent: Run, runs: Run[]): Run {
  // As with any retry, the usage is that of this attempt.
  const own = runs.filter(({ origin }) => origin.matrix?.id === parent.id);
  const rows = runs.reduce((sum, run) => sum + run.rows, 0);
  const of = runs.reduce((sum, run) => sum + (run.sampledFrom ?? run.rows), 0);
  return {
    ...parent,
    rows,
    sampledFrom: parent.spec.sample === undefined ? undefined : of,
    failedRows: runs.reduce((sum, { failedRows }) => sum + failedRows, 0),
    usage: rounded(own.reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE)),
    stop: parent.stop ?? causeIn(runs),
  };
}

function causeIn(runs: Run[]): Cause | undefined {
  const stopped = runs.find(({ stop }) => stop);
  return stopped && { code: stopped.stop!.code, message: `${stopped.spec.run}: ${stopped.stop!.message}` };
}
