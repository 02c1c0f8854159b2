/** Reads, lists and updates the documents of runs. */
import type { Backend } from "../ports/backend.ts";
import { type Replacement, type Store, type Stored, updateDocument } from "../ports/store.ts";
import { type Spec, withNewLimits } from "../spec/spec.ts";
import { type Cause, Refusal } from "../util/errors.ts";
import { wake } from "./queue-messages.ts";
import type { Run } from "./run.ts";

export const RUNS = "runs";
const PAGE = 100;
const RUN_ID = /^[\w-]{1,100}$/;

export type RunFilter = { active?: boolean; experiment?: string; key?: string };

export async function getRun(store: Store, id: string): Promise<Stored<Run> | undefined> {
  return RUN_ID.test(id) ? store.get<Run>(RUNS, id) : undefined;
}

export async function requireRun(store: Store, id: string): Promise<Run> {
  const stored = await getRun(store, id);
  if (!stored) throw new Refusal("not_found", `there is no run ${JSON.stringify(id)}`);
  return stored.data;
}

/** The runs of a matrix, with undefined for those not yet started. Empty for any other run. */
export async function variantRunsOf(store: Store, { variants }: Run): Promise<(Run | undefined)[]> {
  if (!variants) return [];
  return (
    await store.getMany<Run>(
      RUNS,
      variants.map(({ id }) => id),
    )
  ).map((stored) => stored?.data);
}

function documentOf(run: Run): Replacement {
  const fields = {
    started: run.startedAt,
    active: run.phase !== "done",
    // An experiment lists the variants of a matrix, and not their parent.
    experiment: (!run.variants && run.spec.experiment) || "",
    key: run.origin.key ?? "",
  };
  return { data: run, fields };
}

/** Saves the run if its document is still at `ifVersion`, and says whether it was. `null` creates the document. */
export function saveRun(store: Store, run: Run, ifVersion: string | null): Promise<boolean> {
  return store.commit([{ ...documentOf(run), collection: RUNS, id: run.id, ifVersion }]);
}

/** Applies `change` to the newest version, unless it returns undefined. */
export async function updateRun(
  store: Store,
  id: string,
  change: (run: Run) => Run | undefined,
): Promise<Run> {
  const run =
    RUN_ID.test(id) &&
    (await updateDocument<Run>(store, RUNS, id, ({ data }) => {
      const changed = change(data);
      return changed && documentOf(changed);
    }));
  return run || requireRun(store, id);
}

/** Lists runs, newest first. Filter by at most one key, since no index covers two. */
export async function listRuns(store: Store, where: RunFilter, limit: number, after?: Run): Promise<Run[]> {
  const page = await store.query<Run>(RUNS, {
    where,
    orderBy: "started",
    descending: true,
    after: after && { id: after.id, value: after.startedAt },
    limit,
  });
  return page.map(({ data }) => data);
}

/** All the runs that `listRuns` would list, a page at a time. */
export async function* pagesOfRuns(store: Store, where: RunFilter): AsyncGenerator<Run[]> {
  let page: Run[] = [];
  do {
    page = await listRuns(store, where, PAGE, page.at(-1));
    yield page;
  } while (page.length === PAGE);
}

/** Records why a run must stop. Does nothing if it has a cause already, or if its final status is fixed. */
export function stopRun({ store }: Backend, id: string, { code, message }: Cause): Promise<Run> {
  return updateRun(store, id, (run) =>
    isOpen(run) && !run.stop ? { ...run, stop: { code, message } } : undefined,
  );
}

/** Gives an unfinished run the budget, rates and service tier of `spec`, and `sources` if its files have moved. */
export function setLimits(store: Store, id: string, spec: Spec, sources?: Run["sources"]): Promise<Run> {
  return updateRun(store, id, (run) =>
    isOpen(run)
      ? { ...run, spec: withNewLimits(run.spec, spec), sources: sources ?? run.sources }
      : undefined,
  );
}

function isOpen({ phase }: Run): boolean {
  return phase === "preparing" || phase === "scoring";
}

export async function cancelRun(backend: Backend, id: string): Promise<Run> {
  const run = await stopRun(backend, id, { code: "cancelled", message: "the run was cancelled" });
  await wake(backend.queue, id);
  return run;
}

/** Resets the failure counts of this process's batches at a clean shutdown, so the next need not score row by row. */
export function releaseRun({ store, queue }: Backend, id: string): Promise<Run> {
  return updateRun(store, id, (run) => ({
    ...run,
    flights: run.flights.map((inFlight) =>
      inFlight.queue === queue.id ? { ...inFlight, failures: 0 } : inFlight,
    ),
  }));
}
