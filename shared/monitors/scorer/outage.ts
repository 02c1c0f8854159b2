/** Decides which events wait for a model that is down, and for how long. */
import type { Plan, PlannedMetric } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { DAY, MINUTE, SECOND } from "../../util/clock.ts";
import type { BatchedEvent, EventBatch } from "../batch.ts";
import { optionsOf } from "../options.ts";
import { getMonitor } from "../state.ts";
import type { ScoredEvent } from "./commit-events.ts";

/** The causes that lie with the server or its account, whatever the event. */
const SERVER_CODES = [
  "unreachable",
  "unknown_model",
  "bad_credentials",
  "quota_exhausted",
  "requests_rejected",
];
/** The causes that may also lie with the event. */
const DOUBTFUL_CODES = ["server_error", "timed_out"];
/** An event is to blame once it has failed this often while others were scored. */
const MAX_STRIKES = 5;
const MAX_WAIT = DAY;
const MAX_PAUSE = MINUTE;

export interface Waiting {
  /** Each event that is to be tried again, with what it becomes in the next batch. */
  events: Map<ScoredEvent, BatchedEvent>;
  /** Why the first one waits. A server's words are left out, since they may quote the event. */
  code: string;
}

/** Undefined if every event's outcome stands. */
export async function findWaiting(
  { store, clock }: Runtime,
  plan: Plan,
  batch: EventBatch,
  scored: ScoredEvent[],
): Promise<Waiting | undefined> {
  if (plan.kind === "computed" || clock.now() >= waitsUntil(batch)) return undefined;
  const codesOf = ({ outcomes }: ScoredEvent): string[] =>
    outcomes.flatMap((outcome, i) =>
      outcome.status === "failed" && (plan.inference || mayCallServer(plan.metrics[i]!)) ? outcome.code : [],
    );
  const causes = scored.flatMap((one) => {
    const code = codesOf(one).find((each) => SERVER_CODES.includes(each) || DOUBTFUL_CODES.includes(each));
    return code && !one.row.failure ? { one, code } : [];
  });
  if (causes.length === 0) return undefined;

  const answeredAt = (await getMonitor(store, batch.monitor))?.data.answeredAt ?? 0;
  const wereOthersScored = answeredAt > (batch.retry?.failedAt ?? Infinity) || scored.some(isScored);
  const events: Waiting["events"] = new Map();
  for (const { one, code } of causes) {
    const strikes = (one.event.strikes ?? 0) + Number(wereOthersScored && DOUBTFUL_CODES.includes(code));
    if (strikes < MAX_STRIKES) events.set(one, { ...one.event, strikes });
  }
  return events.size > 0 ? { events, code: causes[0]!.code } : undefined;
}

/** A custom metric's failures are its own, unless it asks the judge. */
const mayCallServer = ({ metric }: PlannedMetric): boolean =>
  metric.kind !== "custom" || metric.plannedCalls !== undefined;

const isScored = ({ outcomes }: ScoredEvent): boolean => outcomes.every(({ status }) => status === "scored");

/** No event waits so long that its text would outlive the retention. */
function waitsUntil({ receivedAt, spec }: EventBatch): number {
  return receivedAt + Math.min(MAX_WAIT, optionsOf(spec).keepFor);
}

/** When to try again. The pause doubles each time. */
export function nextRetry(batch: EventBatch, now: number): NonNullable<EventBatch["retry"]> {
  const tries = (batch.retry?.tries ?? 0) + 1;
  return { tries, failedAt: now, at: Math.min(now + pauseAfter(tries), waitsUntil(batch)) };
}

export const pauseAfter = (tries: number): number => Math.min(MAX_PAUSE, SECOND * 2 ** (tries - 1));
