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
  /** Names the place where published messages wait. */
  readonly id: string;
  /** True if the queue of that id is known to have died with its messages. Pub/Sub never has. */
  hasDied(id: string): boolean;
}
