import pMap from "p-map";
import { SECOND } from "../../clock.ts";
import { MEGABYTE } from "../../dataset/limits.ts";
import type { Row } from "../../dataset/row.ts";
import { Refusal } from "../../errors.ts";
import type { Message } from "../../ports.ts";
import type { Plan } from "../../spec/plan.ts";
import type { Spec } from "../../spec/spec.ts";
import type { Pipeline } from "../pipeline.ts";
import { type EventBatch, newBatchId, sendBatch } from "./batch.ts";
import { readDefinition, unknownMonitor } from "./definition.ts";
import { type Event, eventOf, requestIdOf } from "./event.ts";
import { Gatherer } from "./gather.ts";
import { optionsOf, windowStart } from "./options.ts";
import { planOfMonitor } from "./plan.ts";
import { joinedLinesHint, monitorOfLogEntry, readEvents } from "./read-events.ts";
import { getMonitor } from "./state.ts";

const MAX_LISTED = 100;
const SPEC_FRESH_FOR = SECOND;
/** In the cloud each batch costs money. Locally, larger rounds only make senders and server take turns. */
const ENOUGH_REQUESTS = { embedded: 128, cloud: 450 };
/** A batch and its markers are one commit, and its scores one document. */
const MAX_BATCH = { computed: 450, custom: 100, model: 50, neural: 32, scores: 8000, characters: MEGABYTE };

export interface Receipt {
  /** Malformed ones included: each will be counted once. */
  accepted: number;
  sampled_out: number;
  /** The first of those that are counted as failed without being scored. */
  malformed: { line: number; reason: string }[];
}

interface Taken {
  events: Event[];
  sampledOut: number;
  receivedAt: number;
}

/** What takes a monitor's events while its spec stays the same. */
interface Inlet {
  spec: Spec;
  generated: string[];
  checkedAt: number;
  gatherer: Gatherer<Taken>;
}

const inlets = new WeakMap<Pipeline, Map<string, Inlet>>();

/**
 * Takes one event, or JSONL or a JSON array of them. Resolves only once none can be lost. With a `messageId`,
 * even events without an id count once when their message is delivered again.
 */
export async function ingest(
  pipeline: Pipeline,
  monitor: string,
  body: Uint8Array,
  messageId?: string,
): Promise<Receipt> {
  const { spec, generated, gatherer } = await inletOf(pipeline, monitor);
  const rows = readEvents(body, spec.columns);
  let requestId: string | undefined;
  const intake = {
    monitor,
    options: optionsOf(spec),
    columns: spec.columns,
    sliceBy: spec.slice_by ?? [],
    generated,
    redact: pipeline.settings.redact,
    now: pipeline.clock.now(),
    requestId: (): string => (requestId ??= requestIdOf(body, rows, messageId)),
  };
  const take = (row: Row): Promise<Event | undefined> => eventOf(row, intake);
  // Only the hook waits for anything.
  const read = await (intake.redact ? pMap(rows, take, { concurrency: 64 }) : Promise.all(rows.map(take)));
  const events = read.filter((event) => event !== undefined);
  const sampledOut = rows.length - events.length;
  await gatherer.add({ events, sampledOut, receivedAt: intake.now }, events.length >= MAX_BATCH.computed);

  const hint = joinedLinesHint(body, rows);
  const malformed = read.flatMap((event, i) =>
    event?.failure
      ? [{ line: rows[i]!.line, reason: `${event.failure.code}: ${event.failure.message}${hint}` }]
      : [],
  );
  return { accepted: events.length, sampled_out: sampledOut, malformed: malformed.slice(0, MAX_LISTED) };
}

/** For the topic. Delivering a refused message again would only hold up the other monitors' events. */
export async function ingestMessage(pipeline: Pipeline, { data, attributes, id }: Message): Promise<void> {
  const monitor = attributes.monitor ?? monitorOfLogEntry(data);
  try {
    await ingest(pipeline, monitor, data, id);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    pipeline.log("ERROR", "events refused", { monitor: monitor.slice(0, 100), code: error.code });
  }
}

async function inletOf(pipeline: Pipeline, name: string): Promise<Inlet> {
  const known = inlets.get(pipeline) ?? new Map<string, Inlet>();
  inlets.set(pipeline, known);
  const checkedAt = pipeline.clock.now();
  // Looking at a local file costs next to nothing, so there an edit counts from the next request.
  const freshFor = pipeline.keepEvents ? 1 : SPEC_FRESH_FOR;
  if (checkedAt - (known.get(name)?.checkedAt ?? -Infinity) < freshFor) return known.get(name)!;

  const definition = await readDefinition(pipeline, name);
  if (!definition) throw unknownMonitor(pipeline, name);
  const spec =
    definition.spec ??
    keepingNoText((await getMonitor(pipeline.store, name))?.data.spec ?? known.get(name)?.spec);
  if (!spec) throw new Refusal(definition.error!.code, definition.error!.message);
  const earlier = known.get(name);
  const isSame = earlier && (earlier.spec === spec || JSON.stringify(earlier.spec) === JSON.stringify(spec));
  const inlet = { ...(isSame ? earlier : newInlet(pipeline, name, spec)), checkedAt };
  known.set(name, inlet);
  return inlet;
}

function newInlet(pipeline: Pipeline, monitor: string, spec: Spec): Omit<Inlet, "checkedAt"> {
  const plan = planOfMonitor(spec, pipeline.settings);
  const enough = ENOUGH_REQUESTS[pipeline.keepEvents ? "embedded" : "cloud"];
  return {
    spec,
    generated: plan.inference?.generates.filter((column) => column.endsWith("response")) ?? [],
    gatherer: new Gatherer(enough, (round) => send(pipeline, monitor, plan, round)),
  };
}

/** The edit that broke the spec may have been meant to store less. */
function keepingNoText(lastGood: Spec | undefined): Spec | undefined {
  return lastGood && { ...lastGood, monitor: { ...lastGood.monitor, store_text: false, keep_columns: [] } };
}

async function send(pipeline: Pipeline, monitor: string, plan: Plan, round: Taken[]): Promise<void> {
  const { spec, kind, metrics } = plan;
  const maxEvents = Math.min(MAX_BATCH[kind], Math.floor(MAX_BATCH.scores / metrics.length));
  const { window } = optionsOf(spec);
  const { receivedAt } = round[0]!;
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
  for (const { events, sampledOut } of round) {
    for (const { time, failure: _, ...event } of events) batchFor(time, event.line.length).events.push(event);
    if (sampledOut > 0) batchFor(receivedAt, 0).sampledOut += sampledOut;
  }
  // Those that cost little go one at a time, which keeps them in the order in which they came.
  await pMap(batches, (batch) => sendBatch(pipeline, batch), { concurrency: kind === "computed" ? 1 : 16 });
}
