/**
 * Takes a subscription's messages from the Pub/Sub emulator with plain pulls. The client's streaming pull drops a stream
 * whose keep-alives go unanswered, as the emulator's do, and messages then arrive a minute or more late.
 */

/** A message as a push delivers it. */
export interface Delivery {
  message: { data?: string; attributes?: Record<string, string> };
  subscription: string;
  deliveryAttempt?: number;
}

/** Hands on up to `most` messages at once. `handle` says whether to acknowledge. Returns the function that ends it. */
export function startPulling(subscription: string, most: number, handle: (_: Delivery) => Promise<boolean>) {
  const handling = new Set<Promise<void>>();
  const ending = new AbortController();

  async function call(verb: string, request: object): Promise<any> {
    const response = await fetch(`http://${process.env.PUBSUB_EMULATOR_HOST}/v1/${subscription}:${verb}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(request),
      signal: ending.signal,
    });
    if (!response.ok) throw new Error(`${verb} on ${subscription}: ${await response.text()}`);
    return response.json();
  }

  function unlessEnded(error: unknown) {
    if (!ending.signal.aborted) throw error;
  }

  async function deliver({ ackId, ...received }: Delivery & { ackId: string }) {
    if (await handle({ ...received, subscription })) await call("acknowledge", { ackIds: [ackId] });
    else await call("modifyAckDeadline", { ackIds: [ackId], ackDeadlineSeconds: 0 });
  }

  async function pull() {
    for (;;) {
      if (handling.size >= most) await Promise.race(handling);
      const { receivedMessages = [] } = await call("pull", { maxMessages: most - handling.size });
      for (const received of receivedMessages) {
        const delivery: Promise<void> = deliver(received)
          .catch(unlessEnded)
          .finally(() => handling.delete(delivery));
        handling.add(delivery);
      }
    }
  }

  void pull().catch(unlessEnded);
  return () => ending.abort();
}
