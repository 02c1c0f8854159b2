/** The splitter: the state machine that moves a run from phase to phase, and the one owner of its progress. */
import { closeAccount, NO_USAGE } from "../../models/budget/usage.ts";
import { ObjectNotFound } from "../../ports/bucket.ts";
import { coalesce } from "../../scoring/coalesce.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Cause } from "../../util/errors.ts";
import { type DeliveryOutcome, MAX_FAILURES, newDelivery, redeliver } from "../delivery.ts";
import { advanceVariants } from "../matrix/advance-variants.ts";
import { type Feedback, publishAggregation, wake, type Wake } from "../queue-messages.ts";
import { batchSource, type Run, WORK_LOST } from "../run.ts";
import { withNextRound } from "../sample/rounds.ts";
import { getRun, saveRun, updateRun } from "../store.ts";
import { refillBatches, type Transition } from "./batches-in-flight.ts";
import { prepare } from "./prepare.ts";

/**
 * Safe to call any number of times, even concurrently. It uses optimistic concurrency: compute the next state,
 * compare-and-set it, and publish only if that succeeded.
 */
export async function advance(runtime: Runtime, { run: id, feedback }: Wake): Promise<void> {
  for (;;) {
    const stored = await getRun(runtime.store, id);
    const transition = stored && (await nextTransition(runtime, stored.data, feedback));
    if (!transition) return;
    // Loop after every write: a wake-up that came just before it saw the old batches in flight, and did nothing.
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
      if (run.variants) {
        const ended = await advanceVariants(runtime, run);
        return ended && beginAggregation(runtime, ended);
      }
      return continueScoring(runtime, run, feedback).catch((error: unknown) => {
        if (!(error instanceof ObjectNotFound)) throw error;
        return beginAggregation(runtime, withoutTable(run, WORK_LOST));
      });
    case "aggregating": {
      // Once even a summary without a table has failed, ignore feedback, so that retries wait for the slower timeout.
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
      return {
        run: next,
        effect: () => markIfUnsent(runtime, next, publishAggregation(runtime.queue, next)),
      };
    }
    case "done":
      return undefined;
  }
}

async function continueScoring(
  runtime: Runtime,
  run: Run,
  feedback?: Feedback,
): Promise<Transition | undefined> {
  if (run.flights.length > 0 || run.cursor.offset < batchSource(run).bytes)
    return refillBatches(runtime, run, feedback);
  if (run.sample && run.sample.round + 1 < run.sample.sizes.length && !run.stop) {
    const { isEnough } = await import("../sample/enough.ts");
    if (!(await isEnough(runtime, run))) return { run: await withNextRound(runtime, run) };
  }
  return beginAggregation(runtime, run);
}

function claimPreparation(runtime: Runtime, run: Run, feedback?: Feedback): Transition | undefined {
  const step = run.step ? redeliver(runtime, run.step, feedback) : newDelivery(runtime);
  if (!step) return undefined;
  if (step.failures >= MAX_FAILURES) {
    const message = `the dataset could not be read in ${MAX_FAILURES} tries; see the splitter's log`;
    return { run: { ...run, stop: { code: "stalled", message } } };
  }
  const next = { ...run, step };
  const report = (outcome: DeliveryOutcome["outcome"]): Promise<void> =>
    markIfUnsent(runtime, next, wake(runtime.queue, run.id, { serial: step.serial, outcome }));
  const effect = async (): Promise<void> => {
    try {
      const prepared = await prepare(runtime, run);
      if (prepared) {
        await updateRun(runtime.store, run.id, (latest) =>
          latest.phase === "preparing" && !latest.stop ? { ...latest, ...prepared } : undefined,
        );
        return;
      }
    } catch (error) {
      await report("failed");
      throw error;
    }
    await report("unfinished");
  };
  return { run: next, effect };
}

/** Waits for the message that continues the run's step. If it cannot be published, marks the step, and throws. */
async function markIfUnsent({ store }: Runtime, run: Run, publishing: Promise<void>): Promise<void> {
  try {
    await publishing;
  } catch (error) {
    await updateRun(store, run.id, (latest) =>
      latest.phase === run.phase && latest.step?.serial === run.step!.serial
        ? { ...latest, step: { ...latest.step, unsent: true } }
        : undefined,
    );
    throw error;
  }
}

/** Moves the run to `aggregating`. Saving this fixes its final status, usage and end time. */
async function beginAggregation(runtime: Runtime, run: Run): Promise<Transition> {
  const next: Run = {
    ...run,
    phase: "aggregating",
    step: newDelivery(runtime, run.step),
    finishedAt: runtime.clock.now(),
    usage: await finalUsageOf(runtime, run),
  };
  return { run: next, effect: () => markIfUnsent(runtime, next, publishAggregation(runtime.queue, next)) };
}

async function finalUsageOf({ store, clock }: Runtime, run: Run): Promise<Run["usage"]> {
  if (run.variants) return run.usage;
  return run.frozen?.kind === "computed" ? NO_USAGE : closeAccount(store, clock, run.id);
}

/** The run, changed to end with this cause and without rows. */
function withoutTable(run: Run, stop: Cause): Run {
  return {
    ...run,
    stop,
    frozen: undefined,
    sample: undefined,
    sampledFrom: undefined,
    totals: undefined,
    flights: [],
    rows: 0,
    failedRows: 0,
  };
}
