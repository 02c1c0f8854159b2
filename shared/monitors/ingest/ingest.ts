/** Takes live events from requests and messages, and sends them to the scorer in batches. */
import pMap from "p-map";
import type { Row } from "../../dataset/rows/row.ts";
import type { QueueMessage } from "../../ports/queue.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { Batcher } from "../../util/batcher.ts";
import { Refusal } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { type EventBatch, newBatchId, sendBatch } from "../batch.ts";
import { planOfMonitor, readDefinition, unknownMonitor } from "../definition.ts";
import { type Options, optionsOf, windowStart } from "../options.ts";
import { getMonitor } from "../state.ts";
import { type Event, type EventContext, eventOf, requestIdOf } from "./event.ts";
import { joinedLinesHint, monitorOfLogEntry, readEvents } from "./read-events.ts";

const MAX_LISTED = 100;
const MAX_LINGER_MS = 200;
/** Limits on a batch, which must fit one commit with its markers, and whose scores must fit one document. */
const MAX_BATCH = { computed: 450, custom: 100, model: 50, neural: 32, scores: 8000, characters: MEGABYTE };

export interface Receipt {
  /** Includes malformed events, each of which is counted once. */
  accepted: number;
  sampled_out: number;
  /** The first of the events that count as failed without being scored. */
  malformed: { line: number; reason: string }[];
}

interface AcceptedRequest {
  events: Event[];
  sampledOut: number;
  receivedAt: number;
}

/** A monitor's cached spec and its open batch of requests. It is replaced when the spec changes. */
export interface Receiver {
  spec: Spec;
  options: Options;
  generated: string[];
  checkedAt: number;
  requests: Batcher<AcceptedRequest>;
}

const receivers = (): Map<string, Receiver> => new Map();

/**
 * Takes one event, or JSONL or a JSON array of them. Resolves only once none can be lost. With a `messageId`,
 * even events without an id count once when their message is delivered again.
 */
export async function ingest(
  runtime: Runtime,
  monitor: string,
  body: Uint8Array,
  messageId?: string,
): Promise<Receipt> {
  const receiver = await receiverOf(runtime, monitor);
  const rows = readEvents(body, receiver.spec.columns);
  let requestId: string | undefined;
  const context = Object.assign(contextOf(runtime, monitor, receiver), {
    requestId: (): string => (requestId ??= requestIdOf(body, rows, messageId)),
  });
  const take = (row: Row): Promise<Event | undefined> => eventOf(row, context);
  // Only the redact hook is asynchronous, so only it needs a limit on concurrency.
  const read = await (context.redact ? pMap(rows, take, { concurrency: 64 }) : Promise.all(rows.map(take)));
  const events = read.filter((event) => event !== undefined);
  const sampledOut = rows.length - events.length;
  await receiver.requests.add({ events, sampledOut, receivedAt: context.now });

  const hint = joinedLinesHint(body, rows);
  const malformed = read.flatMap((event, i) =>
    event?.failure
      ? [{ line: rows[i]!.line, reason: `${event.failure.code}: ${event.failure.message}${hint}` }]
      : [],
  );
  return { accepted: events.length, sampled_out: sampledOut, malformed: malformed.slice(0, MAX_LISTED) };
}

export function contextOf(
  runtime: Runtime,
  monitor: string,
  { spec, options, generated }: Receiver,
): Omit<EventContext, "requestId"> {
  return {
    monitor,
    options,
    columns: spec.columns,
    sliceBy: spec.slice_by ?? [],
    generated,
    redact: runtime.settings.redact,
    now: runtime.clock.now(),
  };
}

/** Takes events from the topic. */
export async function ingestMessage(runtime: Runtime, { data, attributes, id }: QueueMessage): Promise<void> {
  const monitor = attributes.monitor ?? monitorOfLogEntry(data);
  await droppingRefused(runtime, monitor, () => ingest(runtime, monitor, data, id));
}

/** A refused message is logged and dropped: redelivering it would hold up other monitors. */
export async function droppingRefused(
  runtime: Runtime,
  monitor: string,
  take: () => Promise<unknown>,
): Promise<void> {
  try {
    await take();
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === "overloaded") throw error;
    runtime.log("ERROR", "events refused", { monitor: monitor.slice(0, 100), code: error.code });
  }
}

export async function receiverOf(runtime: Runtime, name: string): Promise<Receiver> {
  const known = runtime.state.get(receivers);
  const checkedAt = runtime.clock.now();
  if (checkedAt - (known.get(name)?.checkedAt ?? -Infinity) < runtime.profile.monitorSpecMaxAge)
    return known.get(name)!;

  const definition = await readDefinition(runtime, name);
  if (!definition) throw unknownMonitor(runtime, name);
  const spec =
    definition.spec ??
    keepingNoText((await getMonitor(runtime.store, name))?.data.spec ?? known.get(name)?.spec);
  if (!spec) throw new Refusal(definition.error!.code, definition.error!.message);
  const earlier = known.get(name);
  const isSame = earlier && (earlier.spec === spec || JSON.stringify(earlier.spec) === JSON.stringify(spec));
  const receiver = { ...(isSame ? earlier : newReceiver(runtime, name, spec)), checkedAt };
  known.set(name, receiver);
  return receiver;
}

function newReceiver(runtime: Runtime, monitor: string, spec: Spec): Omit<Receiver, "checkedAt"> {
  const plan = planOfMonitor(runtime, spec);
  // A batch waits for as many requests as the last one had. So a lone sender never waits, and batches grow with traffic.
  let expected = 1;
  const isEnough = (requests: AcceptedRequest[]): boolean =>
    requests.length === expected || requests.at(-1)!.events.length >= MAX_BATCH.computed;
  const flush = (requests: AcceptedRequest[]): Promise<void> => {
    expected = Math.min(requests.length, runtime.profile.requestsPerEventBatch);
    return sendEvents(runtime, monitor, plan, requests);
  };
  return {
    spec,
    options: optionsOf(spec),
    generated: plan.inference?.generates.filter((column) => column.endsWith("response")) ?? [],
    requests: new Batcher(flush, { linger: { ms: MAX_LINGER_MS, isEnough } }),
  };
}

/** The last valid spec, changed to store no text. The edit that broke the file may have been meant to store less. */
function keepingNoText(lastGood: Spec | undefined): Spec | undefined {
  return lastGood && { ...lastGood, monitor: { ...lastGood.monitor, store_text: false, keep_columns: [] } };
}

export async function sendEvents(
  runtime: Runtime,
  monitor: string,
  plan: Plan,
  requests: AcceptedRequest[],
): Promise<void> {
  const { spec, kind, metrics } = plan;
  const maxEvents = Math.min(MAX_BATCH[kind], Math.floor(MAX_BATCH.scores / metrics.length));
  const { window } = optionsOf(spec);
  const { receivedAt } = requests[0]!;
  const batches: EventBatch[] = [];
  const filling = new Map<number, { batch: EventBatch; characters: number }>();
  const batchFor = (time: number, characters: number): EventBatch => {
    const start = windowStart(time, window);
    let open = filling.get(start);
    if (
      !open ||
      open.batch.events.length >= maxEvents ||
      open.characters + characters > MAX_BATCH.characters
    ) {
      const batch = {
        id: newBatchId(),
        monitor,
        spec,
        windowStart: start,
        receivedAt,
        sampledOut: 0,
        events: [],
      };
      batches.push(batch);
      filling.set(start, (open = { batch, characters: 0 }));
    }
    open.characters += characters;
    return open.batch;
  };
  for (const { events, sampledOut } of requests) {
    for (const { time, key, fingerprint, id, hasOwnId, inSample, line, span } of events)
      batchFor(time, line.length).events.push({ key, fingerprint, id, hasOwnId, inSample, line, span });
    if (sampledOut > 0) batchFor(receivedAt, 0).sampledOut += sampledOut;
  }
  // Batches of computed metrics go one at a time, which keeps their events in order.
  await pMap(batches, (batch) => sendBatch(runtime, batch), { concurrency: kind === "computed" ? 1 : 16 });
}
