import { setMaxListeners } from "node:events";
import pMap from "p-map";
import { DAY, HOUR } from "../../clock.ts";
import { readRows } from "../../dataset/read-rows.ts";
import type { Row } from "../../dataset/row.ts";
import { Refusal, RowFailure } from "../../errors.ts";
import { idOf } from "../../hash.ts";
import type { Outcome, Services } from "../../metrics/metric.ts";
import type { Usage } from "../../models/model.ts";
import { NO_USAGE } from "../../models/usage.ts";
import type { Plan } from "../../spec/plan.ts";
import type { Pipeline } from "../pipeline.ts";
import { failedWith, notRun, scoreRows } from "../score-rows.ts";
import { budgetOf, openServices } from "../services.ts";
import { type BatchedEvent, type EventBatch, newBatchId, sendBatch, wakeMonitor, wholeCut } from "./batch.ts";
import { commitEvents, type ScoredEvent, SKIPPED, uncounted } from "./commit.ts";
import { planOfMonitor } from "./plan.ts";

const BUDGET_CODES = ["budget_exhausted", "daily_budget_exhausted"];
/** How far spending may run ahead of the clock. */
const BUDGET_LEAD = HOUR;
const UNDELIVERABLE = new RowFailure("undeliverable", "every try to score it failed; see the logs");
const OUT_OF_TIME = new Refusal("out_of_time", "the delivery is about to end");

export interface ScoreEventsOptions {
  /** Abandons the batch, as when the process is closing. */
  signal?: AbortSignal;
  /** After this many milliseconds what is finished is committed, and the rest is sent again. */
  timeLimit?: number;
}

/** The scorer for live events. Counts those of the batch that are new, and wakes their monitor. */
export async function scoreEvents(
  pipeline: Pipeline,
  batch: EventBatch,
  options: ScoreEventsOptions = {},
): Promise<void> {
  const fresh = await uncounted(pipeline.store, batch, batch.events);
  if (fresh) {
    const plan = planOfMonitor(batch.spec, pipeline.settings);
    const { scored, unfinished, usage } = await score(pipeline, plan, batch, fresh, options);
    if (unfinished.length > 0) {
      if (scored.length === 0) throw new Error("no event was scored within a delivery's time");
      await sendBatch(pipeline, { ...batch, id: newBatchId(), sampledOut: 0, events: unfinished });
    }
    await commitEvents(pipeline, plan, batch, {
      scored,
      usage,
      taken: batch.events.length - unfinished.length,
    });
  }
  await wakeMonitor(pipeline.queue, batch.monitor);
}

/**
 * For a batch whose every delivery failed. One event may be to blame, so each is sent again alone. One that
 * was alone already counts as failed, and is not lost from sight.
 */
export async function salvageEvents(
  pipeline: Pipeline,
  batch: EventBatch,
  resend = (single: EventBatch): Promise<void> => sendBatch(pipeline, single),
): Promise<void> {
  const fresh = await uncounted(pipeline.store, batch, batch.events);
  if (!fresh) return;
  const plan = planOfMonitor(batch.spec, pipeline.settings);
  const [lost, resent] = batch.events.length === 1 ? [fresh, []] : [[], fresh];
  await pMap(
    resent,
    (event) => resend({ ...batch, id: idOf(batch.id, event.key), sampledOut: 0, events: [event] }),
    { concurrency: 64 },
  );
  const outcomes = plan.metrics.map(() => failedWith(UNDELIVERABLE));
  const scored = rowsOf(batch, lost).map((row, i) => ({ event: lost[i]!, row, outcomes }));
  const taken = batch.events.length - resent.length;
  await commitEvents(pipeline, plan, batch, { scored, usage: NO_USAGE, taken });
  await wakeMonitor(pipeline.queue, batch.monitor);
}

async function score(
  pipeline: Pipeline,
  plan: Plan,
  batch: EventBatch,
  events: BatchedEvent[],
  { signal: closing, timeLimit }: ScoreEventsOptions,
): Promise<{ scored: ScoredEvent[]; unfinished: BatchedEvent[]; usage: Usage }> {
  const abort = new AbortController();
  const abandon = (): void => abort.abort(closing?.reason);
  const timer = timeLimit && setTimeout(() => abort.abort(OUT_OF_TIME), timeLimit);
  closing?.addEventListener("abort", abandon);
  setMaxListeners(0, abort.signal);

  const now = pipeline.clock.now();
  const share = Math.min(1, ((now % DAY) + BUDGET_LEAD) / DAY);
  const { usd, maxCalls } = budgetOf(pipeline, batch.spec);
  const services = openServices(pipeline, batch.spec, {
    account: `monitor ${batch.monitor} ${Math.floor(now / DAY)}`,
    budget: { usd: usd * share, maxCalls: Math.ceil(maxCalls * share) },
    generationScope: batch.id,
    // A cached explanation would be one more copy of the text, and live events seldom repeat.
    cache: { read: false, write: false },
    savesUsage: false,
    signal: abort.signal,
  });

  const { all, stop } = await scoreAll(plan, batch, events, services).finally(() => {
    clearTimeout(timer);
    closing?.removeEventListener("abort", abandon);
    return services.models.close();
  });
  const { usage } = services.models;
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

/** Gives every event its outcomes. Those that a refusal kept from being scored are `not_run`. */
async function scoreAll(
  plan: Plan,
  batch: EventBatch,
  events: BatchedEvent[],
  services: Services,
): Promise<{ all: ScoredEvent[]; stop: Refusal | undefined }> {
  const rows = rowsOf(batch, events);
  const all: ScoredEvent[] = [];
  const add = (row: Row, outcomes: Outcome[]): void =>
    void all.push({ event: events[all.length]!, row, outcomes });
  try {
    return { all, stop: await scoreRows(plan, rows, services, { add }) };
  } catch (stop) {
    if (!(stop instanceof Refusal)) throw stop;
    const outcomes = plan.metrics.map(() => failedWith(notRun(stop)));
    for (const row of rows.slice(all.length)) add(row, outcomes);
    return { all, stop };
  }
}

function isNotRun(outcome: Outcome): boolean {
  return outcome.status === "failed" && outcome.code === "not_run";
}

/** A table's sample goes by row number, so each batch has numbers of its own. None is 0: see `tableOf`. */
function rowsOf(batch: EventBatch, events: BatchedEvent[]): Row[] {
  const first = 1 + Number.parseInt(batch.id.slice(0, 7), 16);
  const data = Buffer.from(events.map(({ line }) => line).join("\n"));
  return [...readRows(wholeCut(data, first), batch.spec.columns)];
}
