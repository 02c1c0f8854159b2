import type { EventEmitter } from "node:events";
import { SECOND } from "../../clock.ts";
import { wake } from "../../pipeline/messages.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { requireRun } from "../../pipeline/run-store.ts";
import type { Run } from "../../pipeline/run.ts";
import type { ServiceEvents } from "./service.ts";

const TICK = SECOND / 4;
const TICKS_PER_WAKE = 8;

export interface Progress {
  rows: number;
  /** An estimate until the last batch has been cut; undefined before the first. */
  totalRows: number | undefined;
}

interface Host {
  pipeline: Pipeline;
  /** Left out where the work is done elsewhere, and can only be polled. */
  events?: EventEmitter<ServiceEvents>;
}

export interface AwaitOptions {
  onProgress?(progress: Progress): void;
  /** Ends the wait, not the run. */
  signal?: AbortSignal;
}

function totalRowsOf({ frozen, cursor }: Run): number | undefined {
  return frozen && cursor.offset > 0
    ? Math.round((cursor.row * frozen.inputBytes) / cursor.offset)
    : undefined;
}

/** Waits until a run is done, and carries it on if the process that was working on it has died. */
export async function awaitRun(
  { pipeline, events }: Host,
  id: string,
  options: AwaitOptions = {},
): Promise<Run> {
  const { store, queue } = pipeline;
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
      const rows = Math.max(run.rows, Math.min(foldedBefore + waitedRows, run.cursor.row));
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
