/** Decides which runs may be deleted together, so that none that stays depends on one that goes. */
import type { Store } from "../../ports/store.ts";
import { Refusal } from "../../util/errors.ts";
import type { Run } from "../run.ts";
import { getRun, pagesOfRuns, variantRunsOf } from "../store.ts";
import { nextId } from "../triggers/retry.ts";

/** The named runs and their variants, in the order of deletion. Refuses them all if one of them must stay. */
export async function namedRuns(store: Store, runs: Run[]): Promise<Run[]> {
  const ids = new Set(runs.map(({ id }) => id));
  for (const run of runs) {
    const reason = await reasonToKeep(store, run, ids);
    if (reason) throw new Refusal("conflict", `run ${run.id} ${reason}`);
  }
  return withVariants(store, runs);
}

/** The runs that ended before `time` and may go, in the order of deletion. */
export async function runsEndedBefore(store: Store, time: number): Promise<Run[]> {
  const old: Run[] = [];
  for await (const page of pagesOfRuns(store, {}))
    old.push(...page.filter((run) => (run.finishedAt ?? run.startedAt) < time && !run.origin.matrix));

  const chosen: Run[] = [];
  const ids = new Set<string>();
  for (const run of retriesFirst(old)) {
    if (await reasonToKeep(store, run, ids)) continue;
    chosen.push(run);
    ids.add(run.id);
  }
  return withVariants(store, chosen);
}

async function reasonToKeep(store: Store, run: Run, deleted: Set<string>): Promise<string | undefined> {
  const parent = run.origin.matrix?.id;
  // The matrix's report quotes the rows of its variants.
  if (parent) return deleted.has(parent) ? undefined : `is a variant of the matrix ${parent}; delete that`;
  if (run.phase !== "done") return "has not ended; cancel it first";
  const retry = nextId(run);
  if (!deleted.has(retry) && (await getRun(store, retry)))
    return `was retried as ${retry}, which builds on it; delete that first`;
  return undefined;
}

/** A run comes after those that depend on it, so a deletion that was cut off can be repeated. */
async function withVariants(store: Store, runs: Run[]): Promise<Run[]> {
  const ordered: Run[] = [];
  for (const run of retriesFirst(runs.filter(({ origin }) => !origin.matrix))) {
    // A retry of a matrix also lists the variants that succeeded in earlier attempts.
    const variants = await variantRunsOf(store, run);
    ordered.push(...variants.filter((each): each is Run => each?.origin.matrix?.id === run.id), run);
  }
  return ordered;
}

function retriesFirst(runs: Run[]): Run[] {
  return runs.toSorted((a, b) => b.attempt - a.attempt);
}
