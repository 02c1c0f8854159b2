/** Writes and reads the messages that a run's stages send each other. */
import type { RawBatch } from "../dataset/jsonl/batches.ts";
import type { Queue, QueueMessage } from "../ports/queue.ts";
import { TOPICS } from "../scoring/topics.ts";
import { type DeliveryOutcome, ISOLATE_AFTER } from "./delivery.ts";
import type { BatchInFlight, Run } from "./run.ts";

const NO_DATA = new Uint8Array();

/** Tells the splitter how a delivery ended: that of a batch or, without `batch`, of the preparation or aggregation. */
export interface Feedback extends DeliveryOutcome {
  batch?: number;
}

/** Asks the splitter to advance a run. Its feedback travels in the attribute `report`. */
export interface Wake {
  run: string;
  feedback?: Feedback;
}

export interface BatchJob {
  run: string;
  batch: number;
  serial: number;
  /** Earlier tries died, so this one runs row by row in a worker that can be killed. */
  isolated: boolean;
  raw: RawBatch;
}

export function wake(queue: Queue, run: string, feedback?: Feedback): Promise<void> {
  const attributes = { run, ...(feedback && { report: JSON.stringify(feedback) }) };
  return queue.publish(TOPICS.wakes, { data: NO_DATA, attributes });
}

export function readWake({ attributes: { run = "", report } }: QueueMessage): Wake {
  return { run, feedback: report ? (JSON.parse(report) as Feedback) : undefined };
}

export function publishBatch(
  queue: Queue,
  run: Run,
  inFlight: BatchInFlight,
  { from, to, data }: RawBatch,
): Promise<void> {
  const attributes = {
    run: run.id,
    batch: String(inFlight.batch),
    serial: String(inFlight.serial),
    isolated: String(inFlight.failures >= ISOLATE_AFTER),
    rows: JSON.stringify({ from, to }),
  };
  const topic = run.frozen?.kind === "neural" ? TOPICS.neuralBatches : TOPICS.batches;
  return queue.publish(topic, { data, attributes });
}

export function readBatch({ data, attributes }: QueueMessage): BatchJob {
  return {
    run: attributes.run ?? "",
    batch: Number(attributes.batch),
    serial: Number(attributes.serial),
    isolated: attributes.isolated === "true",
    raw: { ...(JSON.parse(attributes.rows ?? "{}") as Omit<RawBatch, "data">), data },
  };
}

export function publishAggregation(queue: Queue, run: Run): Promise<void> {
  const attributes = { run: run.id, serial: String(run.step?.serial) };
  return queue.publish(TOPICS.aggregations, { data: NO_DATA, attributes });
}

/** Tells a run that a batch or its aggregation failed at every delivery. A lost wake-up is left to the sweeper. */
export async function wakeAfterDeadLetter(
  queue: Queue,
  { attributes: { run, batch, serial } }: QueueMessage,
): Promise<void> {
  if (!run || !serial) return;
  await wake(queue, run, {
    batch: batch ? Number(batch) : undefined,
    serial: Number(serial),
    outcome: "failed",
  });
}
