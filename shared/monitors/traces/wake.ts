/** Wake-ups that close traces in the cloud, where nothing runs between messages. `serve` looks for itself. */
import type { QueueMessage } from "../../ports/queue.ts";
import { coalesce } from "../../scoring/coalesce.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { TOPICS } from "../../scoring/topics.ts";
import type { Spec } from "../../spec/spec.ts";
import { closeTraces } from "./close.ts";
import { waitsOf } from "./open-traces.ts";
import { monitorsWithPieces } from "./pieces.ts";

/** By monitor, when the last wake-up that this process sent is due. */
const sentWakes = (): Map<string, number> => new Map();

/** The time is rounded up, so that many pieces share a wake-up. */
export async function wakeAfterQuiet(runtime: Runtime, monitor: string, spec: Spec): Promise<void> {
  const { traceWakeInterval: interval } = runtime.profile;
  if (interval === undefined) return;
  const at = Math.ceil((runtime.clock.now() + waitsOf(runtime, spec).quiet) / interval) * interval;
  const sent = runtime.state.get(sentWakes);
  if (sent.get(monitor) === at) return;
  await wake(runtime, monitor, at);
  sent.set(monitor, at);
}

/** The sweeper's wake-ups close the traces that have no root, and make up for lost ones. */
export async function wakeWaitingTraces(runtime: Runtime): Promise<void> {
  for await (const monitor of monitorsWithPieces(runtime.store)) await wake(runtime, monitor, 0);
}

function wake({ queue }: Runtime, monitor: string, at: number): Promise<void> {
  const attributes = { monitor, close_traces_at: String(at) };
  return queue.publish(TOPICS.waitingEvents, { data: new Uint8Array(), attributes });
}

export async function closeWhenDue(runtime: Runtime, { attributes }: QueueMessage): Promise<void> {
  const { monitor = "", close_traces_at: at } = attributes;
  // A timer may fire a moment early.
  while (Number(at) > runtime.clock.now()) await runtime.clock.sleep(Number(at) - runtime.clock.now());
  await coalesce(runtime, `traces ${monitor}`, () => closeTraces(runtime, monitor));
}
