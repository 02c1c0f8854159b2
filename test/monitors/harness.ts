import { advanceMonitor } from "../../shared/monitors/advance.ts";
import { readEventBatch, sendWhenDue } from "../../shared/monitors/batch.ts";
import { ingest } from "../../shared/monitors/ingest/ingest.ts";
import { scoreEvents } from "../../shared/monitors/scorer/score-events.ts";
import { sweepMonitors } from "../../shared/monitors/sweeper.ts";
import { monitorView } from "../../shared/monitors/view.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { settingsOf, type UserCode } from "../../shared/spec/settings.ts";
import { deliver, type Envelope, stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

let serial = 0;

/** Events of which exactly `share` match their reference, evenly spread. */
export function answers(count: number, share = 1, extra: object = {}) {
  return Array.from({ length: count }, (_, i) => ({
    id: `e${serial++}`,
    response: Math.floor((i + 1) * share + 1e-9) > Math.floor(i * share + 1e-9) ? "yes" : "no",
    reference: "yes",
    ...extra,
  }));
}

/** The monitor `bot` as the cloud runs it, on ports in memory, from midnight UTC. */
export async function monitored(spec: object | string, code: Partial<UserCode> = {}, env = {}) {
  const world = stages({ settings: settingsOf(env, code) });
  const { runtime, waiting, notifications } = world;
  const { clock } = runtime;
  // These tests sweep whenever time passes, and not once a minute.
  runtime.profile.shortestRetention = 0;

  /** Everything that is stored, as it was last written. */
  const documents = new Map<string, string>();
  const everWritten: string[] = [];
  const commit = runtime.store.commit.bind(runtime.store);
  runtime.store.commit = async (writes) => {
    const isSaved = await commit(writes);
    for (const write of isSaved ? writes : []) {
      documents.set(`${write.collection}/${write.id}`, JSON.stringify(write));
      everWritten.push(JSON.stringify(write));
    }
    return isSaved;
  };
  async function stored() {
    const texts = [...documents.values(), JSON.stringify([notifications, runtime.logs])];
    for (const bucket of [runtime.bucket("results"), runtime.bucket("work")]) {
      for await (const { name } of bucket.list("")) texts.push(name, String(await readBytes(bucket, name)));
    }
    return texts.join("\n");
  }

  function handle(envelope: Envelope) {
    const { topic, message } = envelope;
    if (topic === TOPICS.monitorWakes) return advanceMonitor(runtime, message.attributes.monitor!);
    if (topic === TOPICS.waitingEvents) return sendWhenDue(runtime, message);
    return message.attributes.monitor
      ? scoreEvents(runtime, readEventBatch(message))
      : deliver(runtime, envelope);
  }
  async function drain() {
    while (waiting.length > 0) {
      // Calls to a model are paced by the clock.
      const pace = setInterval(() => clock.nextWake && void clock.advance(clock.nextWake - clock.now()), 1);
      await handle(waiting.shift()!).finally(() => clearInterval(pace));
    }
  }
  async function define(given: object | string) {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    await runtime.bucket("inbox").write("monitors/bot/evalweir.yaml", text);
    await pass(1000);
  }
  async function pass(ms: number) {
    await clock.advance(ms);
    await sweepMonitors(runtime);
  }
  const post = (events: unknown[] | string) =>
    ingest(runtime, "bot", Buffer.from(typeof events === "string" ? events : jsonl(events)));
  async function send(events: unknown[] | string) {
    const receipt = await post(events);
    await drain();
    return receipt;
  }
  const view = () => monitorView(runtime, "bot");
  async function file(name: string, window = 0) {
    return String(
      await readBytes(runtime.bucket("results"), `${(await view()).windows[window]!.folder}/${name}`),
    );
  }

  await define(spec);
  return {
    ...world,
    clock,
    everWritten,
    stored,
    handle,
    drain,
    define,
    pass,
    post,
    send,
    view,
    file,
    result: async (window = 0) => JSON.parse(await file("result.json", window)),
    /** As in "opened drift". */
    announced: () =>
      notifications
        .filter(({ data }) => data.monitor)
        .map(({ type, data }) => `${type.split(".").at(-1)} ${data.kind}`),
  };
}
