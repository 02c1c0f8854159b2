/** The port for messaging: Pub/Sub, or a queue in memory. */

export interface QueueMessage {
  data: Uint8Array;
  attributes: Record<string, string>;
  /** Set on delivery by a queue that numbers its messages; the same each time one is delivered. */
  id?: string;
}

/** Delivers each message at least once, in no particular order. */
export interface Queue {
  publish(topic: string, message: QueueMessage): Promise<void>;
  /** Identifies this queue, so that a run can record where its messages are waiting. */
  readonly id: string;
  /** True if the queue with that id is known to have died and lost its messages. Always false for Pub/Sub. */
  hasDied(id: string): boolean;
}
