import { setTimeout } from "node:timers/promises";
import { startPulling } from "./pull.ts";

/** The emulator pushes a message again after as long. */
const RETRY_DELAY_MS = 1000;

/**
 * Push delivery for load: pulls a subscription, and posts each message to the least busy of some endpoints.
 * The emulator's own push has one endpoint, and two messages in flight.
 */
export function startPump(subscription: string, endpoints: string[], perEndpoint: number) {
  const targets = endpoints.map((url) => ({ url, busy: 0 }));
  return startPulling(subscription, perEndpoint * targets.length, async (delivery) => {
    const target = targets.reduce((least, each) => (each.busy < least.busy ? each : least));
    target.busy++;
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(delivery),
    };
    const response = await fetch(target.url, request).catch(() => undefined);
    await response?.body?.cancel();
    // An endpoint that fails stays busy meanwhile, so that a dead one does not draw every message.
    if (!response?.ok) await setTimeout(RETRY_DELAY_MS);
    target.busy--;
    return response?.ok === true;
  });
}
