/** Tracks work that was sent to a queue, and decides when to send it again. */
import type { Backend } from "../ports/backend.ts";
import { MINUTE } from "../util/clock.ts";

/** The latest sending of a batch, or of a run's preparation or aggregation. */
export interface Delivery {
  at: number;
  /** The id of the queue that it was sent to. */
  queue: string;
  /** Counts the deliveries, so that feedback about an earlier one can be ignored. */
  serial: number;
  /** Earlier tries that ended without progress. */
  failures: number;
  /** Publishing it failed, so the next wake-up sends it again. */
  unsent?: true;
}

export const MAX_FAILURES = 5;
/** From this many failures on, a batch is scored row by row. */
export const ISOLATE_AFTER = 2;
/** A handler's time limit. Pub/Sub ends a push after ten minutes, and the handler needs time to report back. */
export const DELIVERY_DEADLINE = 8 * MINUTE;
const OVERDUE = 12 * MINUTE;

type Sender = Pick<Backend, "clock" | "queue">;

export function newDelivery({ clock, queue }: Sender, previous?: Delivery, failures = 0): Delivery {
  const serial = (previous?.serial ?? 0) + 1;
  return { at: clock.now(), queue: queue.id, serial, failures, unsent: undefined };
}

/** How a delivery ended without a commit: `unfinished` ran out of time but made progress, and `failed` made none. */
export interface DeliveryOutcome {
  serial: number;
  outcome: "unfinished" | "failed";
}

/** Returns the next delivery if one is due. The timeout backs off exponentially, since the work may only be queued. */
export function redeliver(
  sender: Sender,
  delivery: Delivery,
  feedback?: DeliveryOutcome,
): Delivery | undefined {
  if (feedback?.serial === delivery.serial) {
    return newDelivery(sender, delivery, delivery.failures + (feedback.outcome === "failed" ? 1 : 0));
  }
  // The process died, perhaps only from Ctrl-C. Count that towards scoring row by row, but never towards giving up.
  if (sender.queue.hasDied(delivery.queue))
    return newDelivery(sender, delivery, Math.min(delivery.failures + 1, ISOLATE_AFTER));
  const overdue = sender.clock.now() - delivery.at > OVERDUE * 2 ** Math.min(delivery.failures, MAX_FAILURES);
  if (overdue) return newDelivery(sender, delivery, delivery.failures + 1);
  // An outage of the queue is not a failed try. The time is kept, so that a run that can never publish still ends.
  return delivery.unsent && { ...newDelivery(sender, delivery, delivery.failures), at: delivery.at };
}
