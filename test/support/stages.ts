import { readJson } from "../../shared/ports/bucket.ts";
import type { QueueMessage } from "../../shared/ports/queue.ts";
import { aggregate } from "../../shared/runs/aggregator/aggregate.ts";
import { readBatch, readWake } from "../../shared/runs/queue-messages.ts";
import { scoreBatch } from "../../shared/runs/scorer/score-batch.ts";
import { advance } from "../../shared/runs/splitter/advance.ts";
import { handleUpload } from "../../shared/runs/triggers/upload.ts";
import { cloudProfile, createRuntime, type Runtime } from "../../shared/scoring/runtime.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { type Settings, settingsOf } from "../../shared/spec/settings.ts";
import { ProcessState } from "../../shared/util/process-state.ts";
import { writeVertexOutput } from "../../shared/vertex/output-files.ts";
import { createMemoryBackend } from "../fakes/memory-backend.ts";

export interface Envelope {
  topic: string;
  message: QueueMessage;
}

export function deliver(runtime: Runtime, { topic, message }: Envelope) {
  if (topic === TOPICS.wakes) return advance(runtime, readWake(message));
  if (topic === TOPICS.aggregations) return aggregate(runtime, message.attributes.run!, writeVertexOutput);
  return scoreBatch(runtime, readBatch(message));
}

/** The real stages on ports in memory, with a queue that the test delivers by hand. */
export function stages({ batchesInFlight = 4, settings = settingsOf({}) } = {}) {
  const waiting: Envelope[] = [];
  const notifications: any[] = [];
  const queue = {
    id: "by-hand",
    hasDied: () => false,
    async publish(topic: string, message: QueueMessage) {
      if (topic === TOPICS.notifications)
        notifications.push(JSON.parse(Buffer.from(message.data).toString()));
      else waiting.push({ topic, message });
    },
  };
  const runtime = createRuntime(createMemoryBackend({ queue }), settings, {
    ...cloudProfile({}),
    batchesInFlight,
    storesScores: false,
    // The clock stands still, so a pause would never end.
    cacheWritePause: 0,
  });

  /** Delivers until nothing is left, or until `take` takes nothing. */
  async function drain(take: () => Envelope[] = () => waiting.splice(0, 1)) {
    for (let next = take(); next.length > 0; next = take()) {
      await Promise.all(next.map((envelope) => deliver(runtime, envelope)));
    }
  }

  async function drop(name: string, content: string) {
    await runtime.bucket("inbox").write(name, content);
    await handleUpload(runtime, name);
  }

  async function latest(name: string) {
    const results = runtime.bucket("results");
    const { run } = await readJson<any>(results, `${name}/latest.json`);
    return readJson<any>(results, `${name}/${run.id}/result.json`);
  }

  /** As a redeploy does: other settings, and a process that remembers nothing. */
  const redeploy = (next: Settings) => Object.assign(runtime, { settings: next, state: new ProcessState() });

  return { runtime, redeploy, waiting, notifications, drain, drop, latest };
}
