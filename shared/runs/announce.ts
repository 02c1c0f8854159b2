/** Publishes notifications: the end of a run, and the CloudEvent envelope that alerts use too. */
import type { Queue } from "../ports/queue.ts";
import { MATRIX_FILE, RESULT_FILE } from "../results/files.ts";
import type { RunStatus, Summary } from "../results/summary.ts";
import { TOPICS } from "../scoring/topics.ts";

/** Pub/Sub allows an attribute 1,024 bytes, and a character takes up to three. */
const MAX_ATTRIBUTE_LENGTH = 340;

export interface Announcement {
  /** The same for every repeat, so that a receiver can drop duplicates. */
  id: string;
  type: string;
  subject: string;
  time: string;
  data: unknown;
}

const ENVELOPE = { specversion: "1.0", source: "evalweir", datacontenttype: "application/json" };
export type CloudEvent = typeof ENVELOPE & Announcement;

export interface RunEnd {
  run_id: string;
  status: RunStatus;
  request_id?: string;
  labels: Record<string, string>;
  result_uri: string;
  /** Without its slices. */
  summary: Summary;
}

/** Publishes a CloudEvent in structured form, with attributes that a subscription can filter on. */
export function announce(
  queue: Queue,
  event: Announcement,
  attributes: Record<string, string | null | undefined>,
): Promise<void> {
  const body: CloudEvent = { ...ENVELOPE, ...event };
  // Drop or shorten invalid attributes. Pub/Sub would reject the message on every try.
  const given = Object.entries(attributes).flatMap(([key, value]) =>
    value ? [[key, value.slice(0, MAX_ATTRIBUTE_LENGTH).toWellFormed()] as const] : [],
  );
  return queue.publish(TOPICS.notifications, {
    data: Buffer.from(JSON.stringify(body)),
    attributes: {
      "content-type": "application/cloudevents+json",
      type: event.type,
      ...Object.fromEntries(given),
    },
  });
}

export function announceRun(queue: Queue, { slices: _, ...summary }: Summary): Promise<void> {
  const { id, status, request_id, labels = {}, output, finished_at } = summary.run;
  const event = {
    id: `run-${id}`,
    type: status === "failed" ? "evalweir.run.failed" : "evalweir.run.finished",
    subject: `runs/${id}`,
    time: finished_at!,
    data: {
      run_id: id,
      status,
      request_id,
      labels,
      result_uri: `${output}/${summary.matrix ? MATRIX_FILE : RESULT_FILE}`,
      summary,
    } satisfies RunEnd,
  };
  return announce(queue, event, {
    run_id: id,
    status,
    request_id,
    gate: summary.gate && (summary.gate.passed ? "passed" : "failed"),
    experiment: summary.metadata.experiment,
    ...Object.fromEntries(Object.entries(labels).map(([key, value]) => [`label_${key}`, value])),
  });
}
