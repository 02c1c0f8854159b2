/** The route table: which handler takes each topic's messages, in Google Cloud and on one machine alike. */
import { handleMonitorWake } from "../monitors/advance.ts";
import { isEventBatch, readEventBatch, sendWhenDue } from "../monitors/batch.ts";
import { ingestMessage } from "../monitors/ingest/ingest.ts";
import { isolateEvents, scoreEvents } from "../monitors/scorer/score-events.ts";
import { sweepMonitors } from "../monitors/sweeper.ts";
import { isCollectorMessage, receiveMessage } from "../monitors/traces/collector-message.ts";
import { exportEvaluations } from "../monitors/traces/evaluation-events.ts";
import { closeWhenDue, wakeWaitingTraces } from "../monitors/traces/wake.ts";
import type { QueueMessage } from "../ports/queue.ts";
import { aggregate, type ExtraFilesWriter } from "../runs/aggregator/aggregate.ts";
import { DELIVERY_DEADLINE } from "../runs/delivery.ts";
import { type BatchJob, readBatch, readWake, wakeAfterDeadLetter } from "../runs/queue-messages.ts";
import { scoreBatch } from "../runs/scorer/score-batch.ts";
import { handleWake } from "../runs/splitter/advance.ts";
import { sweepRuns } from "../runs/sweeper.ts";
import { handleRequestMessage } from "../runs/triggers/request.ts";
import { handleUpload } from "../runs/triggers/upload.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { TOPICS } from "../scoring/topics.ts";

export type Handler = (runtime: Runtime, message: QueueMessage) => Promise<void>;
/** By topic. */
export type Handlers = Record<string, Handler>;

/** The steps that a host supplies itself. */
export interface HostHooks {
  /** Scores a run's batch on a thread of the host's choice. Default: the calling one. */
  scoreBatch?: (runtime: Runtime, job: BatchJob) => Promise<void>;
  writeExtraFiles?: ExtraFilesWriter;
}

interface Route {
  /** The deployed function that the topic is pushed to. */
  function: "splitter" | "scorer" | "aggregator" | "ingest" | "sweeper";
  /** How many of its messages the local host handles at once. */
  concurrency: number;
  handle(runtime: Runtime, message: QueueMessage, hooks: HostHooks): Promise<void>;
}

export const ROUTES: Record<string, Route> = {
  [TOPICS.uploads]: { function: "splitter", concurrency: 4, handle: onUpload },
  [TOPICS.requests]: { function: "splitter", concurrency: 4, handle: handleRequestMessage },
  [TOPICS.wakes]: {
    function: "splitter",
    concurrency: 16,
    handle: (runtime, message) => handleWake(runtime, readWake(message)),
  },
  [TOPICS.monitorWakes]: {
    function: "splitter",
    concurrency: 1024,
    handle: (runtime, { attributes: { monitor = "" } }) => handleMonitorWake(runtime, monitor),
  },
  [TOPICS.batches]: { function: "scorer", concurrency: 128, handle: onBatch },
  [TOPICS.neuralBatches]: { function: "scorer", concurrency: 2, handle: onBatch },
  [TOPICS.aggregations]: {
    function: "aggregator",
    concurrency: 2,
    handle: (runtime, { attributes: { run = "" } }, hooks) => aggregate(runtime, run, hooks.writeExtraFiles),
  },
  [TOPICS.events]: { function: "ingest", concurrency: 16, handle: onEvents },
  [TOPICS.waitingEvents]: { function: "ingest", concurrency: 1024, handle: onWaiting },
  [TOPICS.evaluations]: { function: "ingest", concurrency: 64, handle: exportEvaluations },
  [TOPICS.sweeps]: { function: "sweeper", concurrency: 1, handle: onSweep },
  [TOPICS.deadLetters]: { function: "sweeper", concurrency: 4, handle: onDeadLetter },
};

/** The handlers of one deployed function. */
export function handlersOf(name: Route["function"], hooks: HostHooks = {}): Handlers {
  const own = Object.entries(ROUTES).filter(([, route]) => route.function === name);
  return Object.fromEntries(
    own.map(([topic, route]): [string, Handler] => [
      topic,
      (runtime, message) => route.handle(runtime, message, hooks),
    ]),
  );
}

async function onUpload(
  runtime: Runtime,
  { attributes: { eventType, objectId } }: QueueMessage,
): Promise<void> {
  if (eventType === "OBJECT_FINALIZE" && objectId) await handleUpload(runtime, objectId);
}

function onEvents(runtime: Runtime, message: QueueMessage): Promise<void> {
  return isCollectorMessage(message) ? receiveMessage(runtime, message) : ingestMessage(runtime, message);
}

function onWaiting(runtime: Runtime, message: QueueMessage): Promise<void> {
  return isEventBatch(message) ? sendWhenDue(runtime, message) : closeWhenDue(runtime, message);
}

function onBatch(runtime: Runtime, message: QueueMessage, hooks: HostHooks): Promise<void> {
  return isEventBatch(message)
    ? scoreEvents(runtime, readEventBatch(message), { timeLimit: DELIVERY_DEADLINE })
    : (hooks.scoreBatch ?? scoreBatch)(runtime, readBatch(message));
}

async function onSweep(runtime: Runtime): Promise<void> {
  const tasks = await Promise.allSettled([
    sweepRuns(runtime),
    sweepMonitors(runtime),
    wakeWaitingTraces(runtime),
  ]);
  for (const task of tasks) if (task.status === "rejected") throw task.reason;
}

function onDeadLetter(runtime: Runtime, message: QueueMessage): Promise<void> {
  const { run = "", batch = "", monitor = "" } = message.attributes;
  runtime.log("ERROR", "dead letter", { run, batch, monitor });
  return isEventBatch(message)
    ? isolateEvents(runtime, readEventBatch(message))
    : wakeAfterDeadLetter(runtime.queue, message);
}
