/** Retries a run: starts another attempt over the same input. */
import { isDeepStrictEqual } from "node:util";
import type { ObjectInfo } from "../../ports/bucket.ts";
import type { Store } from "../../ports/store.ts";
import type { RunStatus } from "../../results/summary.ts";
import { budgetOf } from "../../scoring/check.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { differOnlyInLimits, type Spec } from "../../spec/spec.ts";
import { Refusal } from "../../util/errors.ts";
import { inputName, type Run } from "../run.ts";
import { getRun, requireRun } from "../store.ts";
import { summaryOf } from "../summary.ts";
import { pricingOf, startRun } from "./start.ts";

export interface RetryOptions {
  /** Replaces the newest attempt's spec, for example to raise its budget. */
  spec?: Spec;
  /** This process waits for the attempt. */
  foreground?: boolean;
  /** The key of the command that may resume it. Default: the last attempt's, if only budgets or rates have changed. */
  key?: string;
}

/**
 * The cache makes the calls that succeeded free. If the run has been retried already, this acts on its newest
 * attempt, and returns that attempt if it is unfinished or succeeded.
 */
export async function retryRun(runtime: Runtime, id: string, options: RetryOptions = {}): Promise<Run> {
  const run = await newestAttempt(runtime.store, id);
  const parent = run.origin.matrix?.id;
  if (parent) throw new Refusal("conflict", `run ${id} is a variant of the matrix ${parent}; retry that`);
  // Ask the summary, not the document: the end is announced before the document says so.
  const { status } = (await summaryOf(runtime, run)).run;
  if (run.id !== id && (isInProgress(status) || status === "succeeded")) return run;
  if (isInProgress(status)) throw new Refusal("conflict", `run ${id} has not ended yet`);
  if (status === "succeeded") throw new Refusal("conflict", `run ${id} has no failed rows`);

  const input = await runtime.bucket(runtime.buckets.work).stat(inputName(run.id));
  if (!input) {
    throw new Refusal(
      "conflict",
      `run ${run.id} has no input to retry, as it was refused or is old; start it anew`,
    );
  }
  const { spec = run.spec, foreground } = options;
  if (isBudgetStillSpent(runtime, run, spec))
    throw new Refusal("conflict", `run ${run.id} shares its budget with its retries. ${run.stop!.message}`);
  const key = options.key ?? (differOnlyInLimits(spec, run.spec) ? run.origin.key : undefined);
  return startRun(runtime, {
    ...run,
    id: nextId(run),
    attempt: run.attempt + 1,
    origin: { ...run.origin, attended: foreground, key },
    sources: await sourcesFor(runtime.store, run, spec, input),
    spec,
  });
}

/** The last attempt's copy of the input, unless that was converted under another `rows` or `columns`. */
async function sourcesFor(store: Store, run: Run, spec: Spec, input: ObjectInfo): Promise<ObjectInfo[]> {
  if (spec.rows === run.spec.rows && isDeepStrictEqual(spec.columns, run.spec.columns)) return [input];
  const { sources } = await requireRun(store, run.family);
  const wasCopied = sources.length === 1 && sources[0]!.size === input.size;
  return wasCopied && spec.rows === undefined ? [input] : sources;
}

/** True if the run stopped on its budget, and an attempt with this spec would stop before its first call. */
export function isBudgetStillSpent(runtime: Runtime, run: Run, spec: Spec): boolean {
  if (run.stop?.code !== "budget_exhausted" || run.pricing !== pricingOf(runtime)) return false;
  const [before, now] = [budgetOf(runtime, run.spec), budgetOf(runtime, spec)];
  return now.usd <= before.usd && now.maxCalls <= before.maxCalls && differOnlyInLimits(spec, run.spec);
}

export const isInProgress = (status: RunStatus): boolean => status === "queued" || status === "running";

export async function newestAttempt(store: Store, id: string): Promise<Run> {
  return (await attemptsFrom(store, await requireRun(store, id))).at(-1)!;
}

/** A run and its retries, oldest first. */
export async function attemptsFrom(store: Store, run: Run): Promise<Run[]> {
  const next = await getRun(store, nextId(run));
  return next ? [run, ...(await attemptsFrom(store, next.data))] : [run];
}

export function nextId({ family, attempt }: Run): string {
  return `${family}-${attempt + 1}`;
}
