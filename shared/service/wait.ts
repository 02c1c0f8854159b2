/** Waits for a run to end, and reports its progress. */
import type { EventEmitter } from "node:events";
import { wake } from "../runs/queue-messages.ts";
import type { Run } from "../runs/run.ts";
import { requireRun } from "../runs/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { trialsOf } from "../scoring/trials.ts";
import { SECOND } from "../util/clock.ts";
import type { HostEvents } from "./local-host.ts";

const TICK = SECOND / 4;
const TICKS_PER_WAKE = 8;

export interface Progress {
  rows: number;
  /** An estimate until the last batch has been published; undefined before the first. */
  totalRows: number | undefined;
}

export interface WaitOptions {
  onProgress?(progress: Progress): void;
  /** Ends the wait, not the run. */
  signal?: AbortSignal;
}

function totalRowsOf({ frozen, cursor, spec }: Run): number | undefined {
  return frozen && cursor.offset > 0
    ? Math.round((cursor.row * frozen.inputBytes) / cursor.offset) * trialsOf(spec)
    : undefined;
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
  const onRow = (run: string): void => {
    if (run === id) waitedRows++;
  };
  const onMoved = (run: string): void => {
    if (run === id) change.resolve();
  };
  const onFault = (run: string, error: unknown): void => {
    if (run === id) fault = { error };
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
      foldedBefore ??= run.rows;
      // A batch that runs twice reports its rows twice.
      const rows = Math.max(
        run.rows,
        Math.min(foldedBefore + waitedRows, run.cursor.row * trialsOf(run.spec)),
      );
      options.onProgress?.({ rows, totalRows: totalRowsOf(run) });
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
