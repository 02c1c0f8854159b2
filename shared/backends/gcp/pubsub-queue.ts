/** The `Queue` port on Pub/Sub. */
import type { PubSub, Topic } from "@google-cloud/pubsub";
import type { Queue, QueueMessage } from "../../ports/queue.ts";
import { asBuffer } from "../../util/bytes.ts";
import { MINUTE, SECOND } from "../../util/clock.ts";
import { remembered } from "../../util/process-state.ts";

/** Pub/Sub accepts 10 MB a request. Given a larger message, the client hangs instead of failing. */
const MAX_MESSAGE_BYTES = 9 * 1024 * 1024;
const MAX_ATTRIBUTE_BYTES = 1024;
/**
 * Short attempts, for a minute in all. By default the client retries for ten minutes, which is all the time that a
 * delivery has. Its option `timeout` would limit an attempt and the total alike, so a hung attempt would be the last.
 */
const BACKOFF = {
  initialRpcTimeoutMillis: 5 * SECOND,
  rpcTimeoutMultiplier: 2,
  maxRpcTimeoutMillis: 20 * SECOND,
  totalTimeoutMillis: MINUTE,
  initialRetryDelayMillis: 100,
  retryDelayMultiplier: 4,
  maxRetryDelayMillis: 5 * SECOND,
};

interface Connection {
  projectId: string;
  emulator?: string;
}

export class PubSubQueue implements Queue {
  readonly id = "pubsub";
  readonly #connection: Connection;
  readonly #topics = new Map<string, Topic>();
  #client?: Promise<PubSub>;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async publish(topicName: string, message: QueueMessage): Promise<void> {
    checkSize(topicName, message);
    const client = await (this.#client ??= connect(this.#connection));
    const topic = remembered(this.#topics, topicName, () =>
      client.topic(topicName, { gaxOpts: { retry: { backoffSettings: BACKOFF } } }),
    );
    const { data, attributes } = message;
    await topic.publishMessage({ data: asBuffer(data), attributes });
  }

  hasDied(): boolean {
    return false;
  }

  async close(): Promise<void> {
    await (await this.#client)?.close();
  }
}

async function connect({ projectId, emulator }: Connection): Promise<PubSub> {
  const { PubSub } = await import("@google-cloud/pubsub");
  return new PubSub(emulator ? { projectId, apiEndpoint: emulator, emulatorMode: true } : { projectId });
}

/** Checks Pub/Sub's limits first. The client batches messages, so one that is rejected would fail others too. */
function checkSize(topic: string, { data, attributes }: QueueMessage): void {
  if (data.length > MAX_MESSAGE_BYTES) {
    throw new RangeError(
      `A message for ${topic} has ${data.length} bytes; the limit is ${MAX_MESSAGE_BYTES}.`,
    );
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (Buffer.byteLength(value) > MAX_ATTRIBUTE_BYTES) {
      throw new RangeError(`The attribute ${name} for ${topic} is over ${MAX_ATTRIBUTE_BYTES} bytes long.`);
    }
  }
  if (data.length === 0 && Object.keys(attributes).length === 0) {
    throw new RangeError(`A message for ${topic} needs data or an attribute.`);
  }
}
