import { describe, expect, it, vi } from "vitest";
import type { Queue, QueueMessage } from "../../shared/ports/queue.ts";
import { patternedBytes } from "./bucket-contract.ts";

/** `listen` makes a new topic, and hands over what arrives on it. */
export function queueContract(
  open: () => { queue: Queue; listen: (onMessage: (message: QueueMessage) => void) => Promise<string> },
) {
  async function deliver(messages: QueueMessage[]) {
    const { queue, listen } = open();
    const received = new Map<string | undefined, QueueMessage>();
    const strays: QueueMessage[] = [];
    const topic = await listen((message) => received.set(message.attributes.n, message));
    await listen((message) => strays.push(message));
    await Promise.all(messages.map((message) => queue.publish(topic, message)));
    await vi.waitFor(() => expect(received.size).toBe(messages.length), { timeout: 60_000, interval: 10 });
    expect(strays).toEqual([]);
    for (const { data, attributes } of messages) {
      expect(received.get(attributes.n)?.attributes).toEqual(attributes);
      expect(Buffer.compare(received.get(attributes.n)!.data, data)).toBe(0);
    }
  }

  describe("Queue", () => {
    it("delivers every message to its own topic", async () => {
      await deliver(
        Array.from({ length: 25 }, (_, n) => ({ data: Buffer.of(n), attributes: { n: `${n}` } })),
      );
    });

    it("keeps bytes and attributes as they are", async () => {
      await deliver([
        { data: patternedBytes(3_000_000), attributes: { n: "large", name: "río/河.jsonl" } },
        { data: new Uint8Array([0, 255, 10, 13]).subarray(1, 3), attributes: { n: "view" } },
        { data: new Uint8Array(), attributes: { n: "empty" } },
        { data: Buffer.from("no attributes"), attributes: {} },
      ]);
    });

    it("does not take itself for dead", () => {
      const { queue } = open();
      expect(queue.hasDied(queue.id)).toBe(false);
    });
  });
}
