import type { Backend } from "../ports/backend.ts";
import { MINUTE } from "../util/clock.ts";

/** A piece of work that has been handed out. */
export interface Delivery {
  at: number;
  /** The queue that holds it. */
  queue: string;
  /** Numbers the sendings, so that a feedback about an earlier one is ignored. */
  serial: number;
  /** Earlier tries that ended without progress. */
  failures: number;
}

export const MAX_FAILURES = 5;
/** From this many failures on, a batch is scored row by row. */
export const ISOLATE_AFTER = 2;
/** A push delivery ends after ten minutes. A handler gives up early enough to say so. */
export const DELIVERY_DEADLINE = 8 * MINUTE;
const OVERDUE = 12 * MINUTE;

type Sender = Pick<Backend, "clock" | "queue">;

export function newDelivery({ clock, queue }: Sender, previous?: Delivery, failures = 0): Delivery {
  return { at: clock.now(), queue: queue.id, serial: (previous?.serial ?? 0) + 1, failures };
}

/** News of one sending: `unfinished` ran out of time but made progress, `failed` made none. */
export interface DeliveryOutcome {
  serial: number;
  outcome: "unfinished" | "failed";
}

/** The next sending, if one is due. The wait for silent work doubles, since it may only be queueing. */
export function redeliver(
  sender: Sender,
  delivery: Delivery,
  feedback?: DeliveryOutcome,
): Delivery | undefined {
  if (feedback?.serial === delivery.serial) {
    return newDelivery(sender, delivery, delivery.failures + (feedback.outcome === "failed" ? 1 : 0));
  }
  // A dead process may have been poisoned or merely interrupted: be careful next time, but never give up for it.
  if (sender.queue.hasDied(delivery.queue))
    return newDelivery(sender, delivery, Math.min(delivery.failures + 1, ISOLATE_AFTER));
  const overdue = sender.clock.now() - delivery.at > OVERDUE * 2 ** Math.min(delivery.failures, MAX_FAILURES);
  return overdue ? newDelivery(sender, delivery, delivery.failures + 1) : undefined;
}
