/** Commits a scored batch of live events, with a marker for each event so that none is counted twice. */
import type { Row } from "../../dataset/rows/row.ts";
import { infoOf, type NotApplicable, type Outcome } from "../../metrics/metric.ts";
import type { Usage } from "../../models/model.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type ScoredPart, ScoredTable } from "../../scoring/scored-table.ts";
import { mergeCounted } from "../../stats/tally.ts";
import type { BatchedEvent, CommittedBatch, EventBatch } from "../batch.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { optionsOf } from "../options.ts";
import { NO_EVENTS } from "../state.ts";
import { publishEvaluations } from "../traces/evaluation-events.ts";
import { writePart } from "../windows/parts.ts";
import { limitSize } from "../windows/window.ts";
import { outcomeWithoutText, rowWithoutText, totalsWithoutText } from "../windows/without-text.ts";
import { type Claim, claimEvents } from "./markers.ts";

export const SKIPPED: NotApplicable = {
  status: "not_applicable",
  reason: "skipped: the day's budget so far is spent",
};

export interface ScoredEvent {
  event: BatchedEvent;
  row: Row;
  outcomes: Outcome[];
}

export interface Scoring {
  scored: ScoredEvent[];
  /** The markers of exactly these events. */
  claim: Claim;
  /** How many of the batch's events this commit accounts for, duplicates included. */
  taken: number;
  usage: Usage;
  waiting?: CommittedBatch["waiting"];
}

/**
 * Creates the markers and the batch's document in one write. If another batch has counted some, tries again without.
 * Returns false if another delivery has committed the batch.
 */
export async function commitEvents(
  runtime: Runtime,
  plan: Plan,
  batch: EventBatch,
  scoring: Scoring,
): Promise<boolean> {
  const { store, clock } = runtime;
  let { claim } = scoring;
  for (;;) {
    const claimed = new Set(claim.events);
    const scored = scoring.scored.filter(({ event }) => claimed.has(event));
    const data = await documentOf(runtime, plan, batch, { ...scoring, scored });
    const document = {
      collection: MONITOR_COLLECTIONS.batches,
      id: `${String(clock.now()).padStart(14, "0")}-${sequence()}-${batch.id}`,
      data,
      fields: { monitor: batch.monitor },
    };
    if (await store.commit([...claim.writes, document])) {
      await store.flush?.();
      await publishEvaluations(runtime, plan, batch, scored);
      return true;
    }
    const left = await claimEvents(runtime, batch.id, claim.events);
    if (!left) return false;
    claim = left;
  }
}

/** Orders the commits that one process makes within a millisecond. */
const sequence = (): string => process.hrtime.bigint().toString(36).padStart(13, "0");

async function documentOf(
  runtime: Runtime,
  plan: Plan,
  batch: EventBatch,
  { scored, taken, usage, waiting }: Scoring,
): Promise<CommittedBatch> {
  const { monitor, spec, windowStart, receivedAt } = batch;
  const events = { ...NO_EVENTS, sampled_out: batch.sampledOut, duplicates: taken - scored.length };
  const codes: [string, number][] = [];
  const failed = scored.map(({ event, row, outcomes }) => {
    const failure = outcomes.find((outcome) => outcome.status === "failed");
    const status = failure ? "failed" : outcomes.includes(SKIPPED) ? "skipped" : "scored";
    events[status]++;
    if (!event.hasOwnId && !row.failure) events.without_id++;
    if (failure) codes.push([failure.code, 1]);
    return event.inSample && !outcomes.includes(SKIPPED) ? Number(status === "failed") : null;
  });
  const table = scored.length > 0 ? tableOf(plan, batch, scored) : undefined;
  const scoreOf = (outcome: Outcome): number | null => (outcome.status === "scored" ? outcome.score : null);
  return {
    monitor,
    spec,
    windowStart,
    receivedAt,
    metrics: plan.metrics.map(infoOf),
    events,
    usage,
    failures: mergeCounted([], codes),
    ids: scored.map(({ event }) => event.id),
    scores: plan.metrics.map((_, i) => scored.map(({ outcomes }) => scoreOf(outcomes[i]!))),
    failed,
    waiting,
    rows: table && {
      totals: limitSize(optionsOf(spec).storeText ? table.totals : totalsWithoutText(table.totals, spec)),
      part: await writePart(runtime, batch, table.bytes),
    },
  };
}

/**
 * The batch's rows of the table. Only row 0 is written without a leading comma, and no event has that number, so the
 * parts can be joined in any order.
 */
function tableOf(plan: Plan, { spec }: EventBatch, scored: ScoredEvent[]): ScoredPart {
  const { storeText } = optionsOf(spec);
  const size = scored.reduce((sum, { event }) => sum + event.line.length, 0);
  const table = new ScoredTable(plan.metrics, spec.slice_by ?? [], size);
  for (const { event, row, outcomes } of scored) {
    if (storeText) {
      if (row.id() === undefined) row.set("id", event.id);
      table.add(row, outcomes);
    } else {
      const textless = outcomes.map((outcome) =>
        outcome === SKIPPED ? outcome : outcomeWithoutText(outcome),
      );
      table.add(rowWithoutText(row, event.id, spec), textless);
    }
  }
  return table.finish();
}
