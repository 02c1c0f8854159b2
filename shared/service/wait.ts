/** Waits for a run to end, and reports its progress. */
import type { EventEmitter } from "node:events";
import { totalRowsOf } from "../runs/progress.ts";
import { wake } from "../runs/queue-messages.ts";
import type { Run } from "../runs/run.ts";
import { requireRun, variantRunsOf } from "../runs/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { trialsOf } from "../scoring/trials.ts";
import { SECOND } from "../util/clock.ts";
import type { HostEvents } from "./local-host.ts";

const TICK = SECOND / 4;
const TICKS_PER_WAKE = 8;

export interface Progress {
  rows: number;
  /** An estimate until the last batch has been published; undefined before the first. A sample's grows by rounds. */
  totalRows: number | undefined;
}

export interface WaitOptions {
  onProgress?(progress: Progress): void;
  /** Ends the wait, not the run. */
  signal?: AbortSignal;
}

/** Also wakes the run now and then, which continues it if its process has died. Without `events`, it only polls. */
export async function waitForRun(
  runtime: Runtime,
  events: EventEmitter<HostEvents> | undefined,
  id: string,
  options: WaitOptions = {},
): Promise<Run> {
  const { store, queue } = runtime;
  let change = Promise.withResolvers<void>();
  let fault: { error: unknown } | undefined;
  let waitedRows = 0;
  let foldedBefore: number | undefined;
  let ticks = 0;
  /** The run and, if it is a matrix, its variants. */
  const ids = new Set([id]);
  const onRow = (run: string): void => {
    if (ids.has(run)) waitedRows++;
  };
  const onMoved = (run: string): void => {
    if (run === id) change.resolve();
  };
  const onFault = (run: string, error: unknown): void => {
    if (ids.has(run)) fault = { error };
  };
  const timer = setInterval(() => {
    ticks++;
    change.resolve();
  }, TICK);
  events?.on("row", onRow).on("moved", onMoved).on("fault", onFault);
  try {
    for (;;) {
      change = Promise.withResolvers();
      const run = await requireRun(store, id);
      for (const variant of run.variants ?? []) ids.add(variant.id);
      const scoring = run.variants ? await variantRunsOf(store, run) : [run];
      const sum = (of: (each: Run) => number | undefined): number =>
        scoring.reduce((total, each) => total + ((each && of(each)) ?? NaN), 0);
      const folded = sum((each) => each.rows) || 0;
      foldedBefore ??= folded;
      // A batch that runs twice reports its rows twice.
      const published = sum(({ cursor, spec }) => cursor.row * trialsOf(spec)) || 0;
      const rows = Math.max(folded, Math.min(foldedBefore + waitedRows, published));
      options.onProgress?.({ rows, totalRows: sum(totalRowsOf) || undefined });
      if (run.phase === "done") return run;
      if (fault) throw fault.error;
      options.signal?.throwIfAborted();
      if (ticks >= TICKS_PER_WAKE) {
        ticks = 0;
        await wake(queue, id);
      }
      await change.promise;
    }
  } finally {
    clearInterval(timer);
    events?.off("row", onRow).off("moved", onMoved).off("fault", onFault);
  }
}
