import { readUsage } from "../../models/budget/usage.ts";
import { ObjectNotFound } from "../../ports/bucket.ts";
import { coalesce } from "../../scoring/coalesce.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Cause } from "../../util/errors.ts";
import { MAX_FAILURES, newDelivery, redeliver } from "../delivery.ts";
import { type Feedback, publishAggregation, wake, type Wake } from "../queue-messages.ts";
import type { Run } from "../run.ts";
import { getRun, saveRun, updateRun } from "../store.ts";
import { refillBatches, type Transition } from "./batches-in-flight.ts";
import { prepare } from "./prepare.ts";

/**
 * The splitter, and the one owner of a run's progress. It may run any number of times, even at once: each move
 * is saved on the version it was computed from, and only the caller whose write holds carries it out.
 */
export async function advance(runtime: Runtime, { run: id, feedback }: Wake): Promise<void> {
  for (;;) {
    const stored = await getRun(runtime.store, id);
    const transition = stored && (await nextTransition(runtime, stored.data, feedback));
    if (!transition) return;
    // Look again after every write: a wake that came just before it saw the old window.
    if (await saveRun(runtime.store, transition.run, stored.version)) await transition.effect?.();
  }
}

/** Concurrent wake-ups for a run share one pass. One with feedback gets its own, or the feedback would be lost. */
export function handleWake(runtime: Runtime, request: Wake): Promise<void> {
  const work = (): Promise<void> => advance(runtime, request);
  return request.feedback ? work() : coalesce(runtime, `run ${request.run}`, work);
}

async function nextTransition(
  runtime: Runtime,
  run: Run,
  feedback?: Feedback,
): Promise<Transition | undefined> {
  const stepFeedback = feedback?.batch === undefined ? feedback : undefined;
  switch (run.phase) {
    case "preparing":
      return run.stop ? beginAggregation(runtime, run) : claimPreparation(runtime, run, stepFeedback);
    case "scoring":
      if (run.flights.length === 0 && run.cursor.offset >= run.frozen!.inputBytes)
        return beginAggregation(runtime, run);
      return refillBatches(runtime, run, feedback).catch((error: unknown) => {
        if (!(error instanceof ObjectNotFound)) throw error;
        return beginAggregation(
          runtime,
          withoutTable(run, { code: "work_lost", message: "the run's work files were removed" }),
        );
      });
    case "aggregating": {
      // Once even a bare summary has failed, tries go on at the slow pace of overdue work.
      const step = redeliver(
        runtime,
        run.step!,
        run.step!.failures > MAX_FAILURES ? undefined : stepFeedback,
      );
      if (!step) return undefined;
      const stalled = {
        code: "stalled",
        message: "the result could not be written; see the aggregator's log",
      };
      const next = { ...(step.failures >= MAX_FAILURES ? withoutTable(run, stalled) : run), step };
      return { run: next, effect: () => publishAggregation(runtime.queue, next) };
    }
    case "done":
      return undefined;
  }
}

function claimPreparation(runtime: Runtime, run: Run, feedback?: Feedback): Transition | undefined {
  const step = run.step ? redeliver(runtime, run.step, feedback) : newDelivery(runtime);
  if (!step) return undefined;
  if (step.failures >= MAX_FAILURES) {
    const message = `the dataset could not be read in ${MAX_FAILURES} tries; see the splitter's log`;
    return { run: { ...run, stop: { code: "stalled", message } } };
  }
  const effect = async (): Promise<void> => {
    try {
      const prepared = await prepare(runtime, run);
      await updateRun(runtime.store, run.id, (latest) =>
        latest.phase === "preparing" && !latest.stop ? { ...latest, ...prepared } : undefined,
      );
    } catch (error) {
      await wake(runtime.queue, run.id, { serial: step.serial, outcome: "failed" });
      throw error;
    }
  };
  return { run: { ...run, step }, effect };
}

/** This write fixes the final status, and all else that the result says. */
async function beginAggregation(runtime: Runtime, run: Run): Promise<Transition> {
  const next: Run = {
    ...run,
    phase: "aggregating",
    step: newDelivery(runtime, run.step),
    finishedAt: runtime.clock.now(),
    usage: await readUsage(runtime.store, run.id),
  };
  return { run: next, effect: () => publishAggregation(runtime.queue, next) };
}

/** The run as one that ends with a cause and no table. */
function withoutTable(run: Run, stop: Cause): Run {
  return { ...run, stop, frozen: undefined, totals: undefined, flights: [], rows: 0, failedRows: 0 };
}
