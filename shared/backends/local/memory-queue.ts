/** The `Queue` port in memory, with redelivery and dead letters. */
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Log } from "../../ports/backend.ts";
import type { Queue, QueueMessage } from "../../ports/queue.ts";
import { type Clock, systemClock } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { remembered } from "../../util/process-state.ts";
import { hasExited } from "./processes.ts";

const REDELIVERY_DELAYS_MS = [20, 100, 400, 1000];
const openQueues = new Set<string>();

export interface SubscribeOptions {
  concurrency: number;
  /** Gets a message whose every delivery failed, with the last error. */
  onDead: (message: QueueMessage, error: unknown) => Promise<void>;
}

interface Subscription extends SubscribeOptions {
  handler: (message: QueueMessage) => Promise<void>;
}

interface Topic {
  name: string;
  waiting: QueueMessage[];
  consumers: number;
  subscription?: Subscription;
}

/** Messages are lost when the process exits. `hasDied` tells the next process to publish them again at once. */
export class MemoryQueue implements Queue {
  readonly id = `${process.pid}-${randomBytes(6).toString("hex")}`;
  readonly #topics = new Map<string, Topic>();
  readonly #consumers = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  readonly #clock: Clock;
  readonly #log: Log | undefined;

  constructor(options: { clock?: Clock; log?: Log } = {}) {
    this.#clock = options.clock ?? systemClock;
    this.#log = options.log;
    setMaxListeners(0, this.#closing.signal);
    openQueues.add(this.id);
  }

  async publish(topicName: string, message: QueueMessage): Promise<void> {
    if (this.#closing.signal.aborted) return;
    const topic = this.#topic(topicName);
    topic.waiting.push(message);
    this.#startConsumers(topic);
  }

  subscribe(topicName: string, handler: Subscription["handler"], options: SubscribeOptions): void {
    const topic = this.#topic(topicName);
    if (topic.subscription) throw new Error(`The topic ${topicName} has a subscriber already.`);
    topic.subscription = { ...options, handler };
    this.#startConsumers(topic);
  }

  hasDied(id: string): boolean {
    const pid = Number(/^(\d+)-/.exec(id)?.[1]);
    // A queue never reports itself dead, or its last handlers would republish their work for ever as it closes.
    if (!pid || id === this.id) return false;
    return pid === process.pid ? !openQueues.has(id) : hasExited(pid);
  }

  /** Resolves once no handler is running and no subscribed topic has a message left. */
  async idle(): Promise<void> {
    while (this.#consumers.size > 0) await Promise.all(this.#consumers);
  }

  /** Drops what is waiting, and whatever is published later. Running handlers go on: see `idle`. */
  close(): void {
    this.#closing.abort();
    openQueues.delete(this.id);
    for (const topic of this.#topics.values()) topic.waiting = [];
  }

  #topic(name: string): Topic {
    return remembered(this.#topics, name, () => ({ name, waiting: [], consumers: 0 }));
  }

  #startConsumers(topic: Topic): void {
    const { subscription } = topic;
    if (!subscription) return;
    const wanted = Math.min(subscription.concurrency - topic.consumers, topic.waiting.length);
    for (let started = 0; started < wanted; started++) {
      const consumer = this.#consume(topic, subscription).finally(() => this.#consumers.delete(consumer));
      this.#consumers.add(consumer);
    }
  }

  async #consume(topic: Topic, subscription: Subscription): Promise<void> {
    topic.consumers++;
    for (;;) {
      // Lets `publish` return first, and keeps a chain of messages from starving timers and sockets.
      await setImmediate();
      const message = topic.waiting.shift();
      if (!message) break;
      await this.#deliver(message, subscription).catch((error: unknown) => {
        if (this.#closing.signal.aborted) return;
        this.#log?.("ERROR", "A dead letter was dropped", { topic: topic.name, error: messageOf(error) });
      });
    }
    topic.consumers--;
  }

  async #deliver(message: QueueMessage, { handler, onDead }: Subscription): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; ; failures++) {
      try {
        return await handler(message);
      } catch (error) {
        signal.throwIfAborted();
        const delay = REDELIVERY_DELAYS_MS[failures];
        if (delay === undefined) return onDead(message, error);
        await this.#clock.sleep(delay, signal);
      }
    }
  }
}
