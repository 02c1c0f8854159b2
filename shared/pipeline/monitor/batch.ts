/** Events on their way to the scorer: one window's, under one spec. */
import { randomBytes } from "node:crypto";
import type { Cut } from "../../dataset/cut.ts";
import { asBuffer, LINE_FEED } from "../../dataset/lines.ts";
import type { Message, Queue } from "../../ports.ts";
import type { Spec } from "../../spec/spec.ts";
import { type Pipeline, TOPICS } from "../pipeline.ts";
import type { Event } from "./event.ts";
import { planOfMonitor } from "./plan.ts";

export type BatchedEvent = Pick<Event, "key" | "id" | "hasOwnId" | "inSample" | "line">;

export interface EventBatch {
  id: string;
  monitor: string;
  spec: Spec;
  windowStart: number;
  /** The retention counts from here. */
  receivedAt: number;
  sampledOut: number;
  events: BatchedEvent[];
}

export const newBatchId = (): string => randomBytes(12).toString("hex");

export const isEventBatch = ({ attributes }: Message): boolean => "event_batch" in attributes;

/** Resolves once the batch can no longer be lost. */
export function sendBatch(pipeline: Pipeline, { events, ...batch }: EventBatch): Promise<void> {
  const head = JSON.stringify({ ...batch, events: events.map(({ line: _, ...event }) => event) });
  const message = {
    data: Buffer.from([head, ...events.map(({ line }) => line)].join("\n")),
    attributes: { monitor: batch.monitor, event_batch: batch.id },
  };
  if (pipeline.keepEvents) return pipeline.keepEvents(message);
  const isNeural = planOfMonitor(batch.spec, pipeline.settings).kind === "neural";
  return pipeline.queue.publish(isNeural ? TOPICS.neuralBatches : TOPICS.batches, message);
}

export function readEventBatch({ data }: Pick<Message, "data">): EventBatch {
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

/** Lines that are all there, for `readRows`. */
export function wholeCut(data: Uint8Array, row = 0, line = 1): Cut {
  const from = { offset: 0, line, row };
  return { from, to: from, data };
}
