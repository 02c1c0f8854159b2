/** The scorer for live events: executes one batch of a monitor and commits it. */
import pMap from "p-map";
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { NO_USAGE } from "../../models/budget/usage.ts";
import type { Usage } from "../../models/model.ts";
import { budgetOf } from "../../scoring/check.ts";
import { type Billing, execute, type Limits, OUT_OF_TIME } from "../../scoring/execute.ts";
import { failedOnAll, failedWith, isNotRun } from "../../scoring/outcomes.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Known } from "../../scoring/row-scorer.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { DAY, HOUR } from "../../util/clock.ts";
import { RowFailure } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { type BatchedEvent, type EventBatch, newBatchId, sendBatch, wakeMonitor } from "../batch.ts";
import { planOfMonitor, specAsPinned } from "../definition.ts";
import { commitEvents, type ScoredEvent, SKIPPED } from "./commit-events.ts";
import { type Compute, computeAhead } from "./compute.ts";
import { type Claim, claimEvents } from "./markers.ts";
import { findWaiting, nextRetry } from "./outage.ts";

const BUDGET_CODES = ["budget_exhausted", "daily_budget_exhausted"];
/** How far spending may run ahead of an even spread over the day. */
const BUDGET_LEAD = HOUR;
const UNDELIVERABLE = new RowFailure("undeliverable", "every try to score it failed; see the logs");

export interface EventOptions extends Pick<Limits, "signal" | "timeLimit"> {
  /** Computes the built-in metrics on another thread. Default: this one does. */
  compute?: Compute | undefined;
  /** Takes the events that wait for a model or found no time. Default: they are sent to the queue. */
  resend?: (rest: EventBatch) => Promise<void>;
}

/** Scores and commits the events that have not been counted yet, and wakes their monitor. */
export async function scoreEvents(
  runtime: Runtime,
  sent: EventBatch,
  options: EventOptions = {},
): Promise<void> {
  const fresh = await claimEvents(runtime, sent.id, sent.events);
  if (!fresh) return wakeMonitor(runtime.queue, sent.monitor);
  const batch = { ...sent, spec: await specAsPinned(runtime, sent.spec) };
  const plan = planOfMonitor(runtime, batch.spec);
  const spent = { usage: NO_USAGE };
  try {
    await scoreAndCommit(runtime, plan, { sent, batch, fresh, spent }, options);
  } finally {
    if (spent.usage.calls > 0) await commitUsage(runtime, plan, batch, spent.usage);
  }
  await wakeMonitor(runtime.queue, batch.monitor);
}

interface Delivery {
  sent: EventBatch;
  /** As sent, with the spec pinned. */
  batch: EventBatch;
  fresh: Claim;
  /** The usage that no commit holds yet. */
  spent: { usage: Usage };
}

/** Adds the calls of a delivery that failed, or lost to another, to its window. */
async function commitUsage(runtime: Runtime, plan: Plan, batch: EventBatch, usage: Usage): Promise<void> {
  const empty = { ...batch, id: newBatchId(), sampledOut: 0 };
  const claim = (await claimEvents(runtime, empty.id, []))!;
  await commitEvents(runtime, plan, empty, { scored: [], claim, usage, taken: 0 });
}

async function scoreAndCommit(
  runtime: Runtime,
  plan: Plan,
  { sent, batch, fresh, spent }: Delivery,
  options: EventOptions,
): Promise<void> {
  const onUsage = (usage: Usage): void => void (spent.usage = usage);
  const {
    scored: tried,
    unfinished,
    usage,
  } = await score(runtime, plan, batch, fresh.events, { ...options, onUsage });
  if (unfinished.length > 0 && tried.length === 0)
    throw new Error("no event was scored within a delivery's time");
  const outage = await findWaiting(runtime, plan, batch, tried);
  const scored = outage ? tried.filter((one) => !outage.events.has(one)) : tried;
  const rest = [...unfinished, ...(outage?.events.values() ?? [])];
  const taken = batch.events.length - rest.length;

  if (rest.length === 0) {
    if (await commitEvents(runtime, plan, batch, { scored, claim: fresh, usage, taken })) onUsage(NO_USAGE);
  } else {
    // The rest keeps the batch's id, so the batch counts as committed only once its last event does.
    const finished = { ...batch, id: newBatchId(), sampledOut: 0 };
    const claim = (await claimEvents(
      runtime,
      finished.id,
      scored.map(({ event }) => event),
    ))!;
    const retry = outage && nextRetry(batch, runtime.clock.now());
    const waiting = retry && { code: outage.code, until: retry.at };
    if (await commitEvents(runtime, plan, finished, { scored, claim, usage, taken, waiting }))
      onUsage(NO_USAGE);
    if (retry?.tries === 1)
      runtime.log("WARNING", "events wait for a model", { monitor: batch.monitor, code: waiting!.code });
    const { resend = (again): Promise<void> => sendBatch(runtime, again) } = options;
    await resend({ ...sent, events: rest, retry });
  }
}

/**
 * Handles a batch whose every delivery failed. One event may be to blame, so each is sent again alone. An event that
 * was alone already is counted as failed.
 */
export async function isolateEvents(
  runtime: Runtime,
  batch: EventBatch,
  resend = (single: EventBatch): Promise<void> => sendBatch(runtime, single),
): Promise<void> {
  const fresh = (await claimEvents(runtime, batch.id, batch.events))?.events;
  if (!fresh) return;
  const pinned = { ...batch, spec: await specAsPinned(runtime, batch.spec) };
  const plan = planOfMonitor(runtime, pinned.spec);
  const [lost, resent] = batch.events.length === 1 ? [fresh, []] : [[], fresh];
  await pMap(
    resent,
    (event) =>
      resend({ ...batch, id: idOf(batch.id, event.key, event.fingerprint), sampledOut: 0, events: [event] }),
    { concurrency: 64 },
  );
  const outcomes = failedOnAll(plan.metrics, UNDELIVERABLE);
  const scored = rowsOf(batch, lost).map((row, i) => ({ event: lost[i]!, row, outcomes }));
  const taken = batch.events.length - resent.length;
  const claim = await claimEvents(runtime, batch.id, lost);
  if (claim) await commitEvents(runtime, plan, pinned, { scored, claim, usage: NO_USAGE, taken });
  await wakeMonitor(runtime.queue, batch.monitor);
}

async function score(
  runtime: Runtime,
  plan: Plan,
  batch: EventBatch,
  events: BatchedEvent[],
  { signal, timeLimit, compute, onUsage }: EventOptions & Pick<Limits, "onUsage">,
): Promise<{ scored: ScoredEvent[]; unfinished: BatchedEvent[]; usage: Usage }> {
  const all: ScoredEvent[] = [];
  const lines = events.map(({ line }) => line);
  const computed = compute && (await computeAhead(compute, runtime.settings, plan, lines));
  const rows = rowsOf(batch, events);
  const known: Known | undefined = computed && ((row) => computed[row.index - rows[0]!.index]);
  const { stop, usage } = await execute(
    runtime,
    plan,
    rows,
    { signal, timeLimit, known, onUsage, models: billingOf(runtime, batch) },
    {
      add: (row, outcomes) => void all.push({ event: events[all.length]!, row, outcomes }),
    },
  );
  if (!stop) return { scored: all, unfinished: [], usage };

  const wasStopped = ({ outcomes }: ScoredEvent): boolean => outcomes.some(isNotRun);
  if (stop === OUT_OF_TIME) {
    return {
      scored: all.filter((one) => !wasStopped(one)),
      unfinished: all.filter(wasStopped).map(({ event }) => event),
      usage,
    };
  }
  const instead = BUDGET_CODES.includes(stop.code)
    ? SKIPPED
    : failedWith(new RowFailure(stop.code, stop.message));
  for (const one of all)
    one.outcomes = one.outcomes.map((outcome) => (isNotRun(outcome) ? instead : outcome));
  return { scored: all, unfinished: [], usage };
}

/** A monitor's budget is for a day, and is released evenly over it. */
function billingOf(runtime: Runtime, batch: EventBatch): Billing {
  const { usd, maxCalls, needsPrices } = budgetOf(runtime, batch.spec);
  return {
    account: `monitor ${batch.monitor}`,
    budget(now) {
      const share = Math.min(1, ((now % DAY) + BUDGET_LEAD) / DAY);
      const owner = `monitor ${batch.monitor} ${Math.floor(now / DAY)}`;
      return { owner, usd: usd * share, maxCalls: Math.ceil(maxCalls * share), needsPrices };
    },
    generationScope: batch.id,
    // A cached explanation would be one more copy of the text, and live events seldom repeat.
    cache: { read: false, write: false },
    savesUsage: false,
    probesEachRejection: true,
  };
}

/** The events as rows. A report samples rows by number, so each batch starts at its own. None is 0: see `tableOf`. */
function rowsOf(batch: EventBatch, events: BatchedEvent[]): Row[] {
  const first = 1 + Number.parseInt(batch.id.slice(0, 7), 16);
  const data = Buffer.from(events.map(({ line }) => line).join("\n"));
  return [...readRows(batchOfLines(data, first), batch.spec.columns)];
}
