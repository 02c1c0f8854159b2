/** Batches of live events: as a message to the scorer, and as the document that the scorer commits. */
import { randomBytes } from "node:crypto";
import { LINE_FEED } from "../dataset/jsonl/lines.ts";
import type { MetricInfo } from "../metrics/metric.ts";
import type { Usage } from "../models/model.ts";
import type { Queue, QueueMessage } from "../ports/queue.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { TOPICS } from "../scoring/topics.ts";
import type { Spec } from "../spec/spec.ts";
import type { Totals } from "../stats/totals.ts";
import { asBuffer } from "../util/bytes.ts";
import { planOfMonitor } from "./definition.ts";
import type { Event } from "./ingest/event.ts";
import type { EventCounts } from "./state.ts";

export type BatchedEvent = Pick<
  Event,
  "key" | "fingerprint" | "id" | "hasOwnId" | "inSample" | "line" | "span"
> & {
  /** How often its model has failed on it while other events were scored. */
  strikes?: number;
};

/** Events on their way to the scorer. All belong to one window, and are scored under one spec. */
export interface EventBatch {
  id: string;
  monitor: string;
  spec: Spec;
  windowStart: number;
  /** The retention counts from here. */
  receivedAt: number;
  sampledOut: number;
  events: BatchedEvent[];
  /** Set while the events wait for a model that is down: when they last failed, and when to try again. */
  retry?: { tries: number; failedAt: number; at: number };
}

export const newBatchId = (): string => randomBytes(12).toString("hex");

export const isEventBatch = ({ attributes }: QueueMessage): boolean => "event_batch" in attributes;

export function messageOfBatch({ events, ...batch }: EventBatch): QueueMessage {
  const head = JSON.stringify({ ...batch, events: events.map((event) => ({ ...event, line: undefined })) });
  return {
    data: Buffer.from([head, ...events.map(({ line }) => line)].join("\n")),
    attributes: { monitor: batch.monitor, event_batch: batch.id },
  };
}

/** Resolves once the batch can no longer be lost. */
export function sendBatch(runtime: Runtime, batch: EventBatch): Promise<void> {
  const message = messageOfBatch(batch);
  if (runtime.spoolEvents) return runtime.spoolEvents(message);
  const isEarly = batch.retry !== undefined && batch.retry.at > runtime.clock.now();
  return runtime.queue.publish(isEarly ? TOPICS.waitingEvents : topicOf(runtime, batch), message);
}

/**
 * Holds a batch until its next try, since Pub/Sub cannot delay a message. A scorer could wait too, but it takes few
 * batches at once, and runs would queue behind them.
 */
export async function sendWhenDue(runtime: Runtime, message: QueueMessage): Promise<void> {
  const batch = readEventBatch(message);
  await runtime.clock.sleep(Math.max(0, (batch.retry?.at ?? 0) - runtime.clock.now()));
  await runtime.queue.publish(topicOf(runtime, batch), message);
}

function topicOf(runtime: Runtime, { spec }: EventBatch): string {
  return planOfMonitor(runtime, spec).kind === "neural" ? TOPICS.neuralBatches : TOPICS.batches;
}

export function readEventBatch({ data }: Pick<QueueMessage, "data">): EventBatch {
  const bytes = asBuffer(data);
  const headEnd = bytes.includes(LINE_FEED) ? bytes.indexOf(LINE_FEED) : bytes.length;
  const batch = JSON.parse(bytes.toString("utf8", 0, headEnd)) as EventBatch;
  const lines = bytes.toString("utf8", headEnd + 1).split("\n");
  batch.events.forEach((event, i) => (event.line = lines[i]!));
  return batch;
}

export function wakeMonitor(queue: Queue, monitor: string): Promise<void> {
  return queue.publish(TOPICS.monitorWakes, { data: new Uint8Array(), attributes: { monitor } });
}

/** A scored batch. It covers only the events that no earlier batch has counted. */
export interface CommittedBatch extends Pick<EventBatch, "monitor" | "spec" | "windowStart" | "receivedAt"> {
  metrics: MetricInfo[];
  events: EventCounts;
  usage: Usage;
  /** Failed events by their first code. */
  failures: [string, number][];
  ids: string[];
  /** For each metric and event; null where there is no score. */
  scores: (number | null)[][];
  /**
   * For each event, 1 if it failed and 0 if not. Null if it was skipped or outside the sample, and so must not affect
   * the failure rate.
   */
  failed: (number | null)[];
  /** Set if other events of the batch wait for a model: why, and when they are tried again. */
  waiting?: { code: string; until: number };
  /** Left out if no event is new. */
  rows?: { totals: Totals; part: string };
}
