import { readUsage } from "../models/usage.ts";
import { ObjectNotFound } from "../ports.ts";
import type { Cause } from "../report/summary.ts";
import { publishAggregation, type Report, wake, type Wake } from "./messages.ts";
import type { Pipeline } from "./pipeline.ts";
import { prepare } from "./prepare.ts";
import { getRun, saveRun, updateRun } from "./run-store.ts";
import type { Run } from "./run.ts";
import { MAX_FAILURES, resend, sentNow } from "./sent.ts";
import { type Move, moveWindow } from "./split.ts";
import { inTurn } from "./turns.ts";

/**
 * The splitter, and the one owner of a run's progress. It may run any number of times, even at once: each move
 * is saved on the version it was computed from, and only the caller whose write holds carries it out.
 */
export async function advance(pipeline: Pipeline, { run: id, report }: Wake): Promise<void> {
  for (;;) {
    const stored = await getRun(pipeline.store, id);
    const move = stored && (await nextMove(pipeline, stored.data, report));
    if (!move) return;
    // Look again after every write: a wake that came just before it saw the old window.
    if (await saveRun(pipeline.store, move.run, stored.version)) await move.effect?.();
  }
}

/** For wakes: two at once would cut the same batches, one of them in vain. One that brings news cannot be shared. */
export function advanceInTurn(pipeline: Pipeline, asked: Wake): Promise<void> {
  const work = (): Promise<void> => advance(pipeline, asked);
  return asked.report ? work() : inTurn(pipeline, `run ${asked.run}`, work);
}

async function nextMove(pipeline: Pipeline, run: Run, report?: Report): Promise<Move | undefined> {
  const stepReport = report?.batch === undefined ? report : undefined;
  switch (run.phase) {
    case "preparing":
      return run.stop ? handOver(pipeline, run) : claimPreparation(pipeline, run, stepReport);
    case "scoring":
      if (run.flights.length === 0 && run.cursor.offset >= run.frozen!.inputBytes)
        return handOver(pipeline, run);
      return moveWindow(pipeline, run, report).catch((error: unknown) => {
        if (!(error instanceof ObjectNotFound)) throw error;
        return handOver(
          pipeline,
          abandoned(run, { code: "work_lost", message: "the run's work files were removed" }),
        );
      });
    case "aggregating": {
      // Once even a bare summary has failed, tries go on at the slow pace of overdue work.
      const step = resend(pipeline, run.step!, run.step!.failures > MAX_FAILURES ? undefined : stepReport);
      if (!step) return undefined;
      const stalled = {
        code: "stalled",
        message: "the result could not be written; see the aggregator's log",
      };
      const next = { ...(step.failures >= MAX_FAILURES ? abandoned(run, stalled) : run), step };
      return { run: next, effect: () => publishAggregation(pipeline.queue, next) };
    }
    case "done":
      return undefined;
  }
}

function claimPreparation(pipeline: Pipeline, run: Run, report?: Report): Move | undefined {
  const step = run.step ? resend(pipeline, run.step, report) : sentNow(pipeline);
  if (!step) return undefined;
  if (step.failures >= MAX_FAILURES) {
    const message = `the dataset could not be read in ${MAX_FAILURES} tries; see the splitter's log`;
    return { run: { ...run, stop: { code: "stalled", message } } };
  }
  const effect = async (): Promise<void> => {
    try {
      const prepared = await prepare(pipeline, run);
      await updateRun(pipeline.store, run.id, (latest) =>
        latest.phase === "preparing" && !latest.stop ? { ...latest, ...prepared } : undefined,
      );
    } catch (error) {
      await wake(pipeline.queue, run.id, { serial: step.serial, outcome: "failed" });
      throw error;
    }
  };
  return { run: { ...run, step }, effect };
}

/** This write fixes the final status, and all else that the result says. */
async function handOver(pipeline: Pipeline, run: Run): Promise<Move> {
  const next: Run = {
    ...run,
    phase: "aggregating",
    step: sentNow(pipeline, run.step),
    finishedAt: pipeline.clock.now(),
    usage: await readUsage(pipeline.store, run.id),
  };
  return { run: next, effect: () => publishAggregation(pipeline.queue, next) };
}

/** The run as one that ends with a cause and no table. */
function abandoned(run: Run, stop: Cause): Run {
  return { ...run, stop, frozen: undefined, totals: undefined, flights: [], rows: 0, failedRows: 0 };
}
