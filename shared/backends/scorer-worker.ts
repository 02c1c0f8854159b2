import { Console } from "node:console";
import { workerData } from "node:worker_threads";
import { SECOND } from "../clock.ts";
import type { BatchJob } from "../pipeline/messages.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { scoreBatch } from "../pipeline/score.ts";
import type { Backend, Message } from "../ports.ts";
import { type Env, loadSettings } from "../spec/settings.ts";

export interface WorkerSetup {
  env: Env;
  /** Of the embedded backend; without one the worker uses Google Cloud. */
  home?: string;
}

export interface WorkerTask {
  job: BatchJob;
  /** Shared with the parent: a count that rises while the worker is alive, and the row it is on. */
  pulse: Float64Array;
  /** Rows that killed an earlier worker, and how. Given only to score row by row. */
  poisonous?: Map<number, string>;
}

/** A task that rejects has killed its worker; an ordinary error travels in the result. */
export interface WorkerResult {
  published: [topic: string, Message][];
  error?: unknown;
}

const [, { env, home }] = workerData as [unknown, WorkerSetup];
const isLocal = home !== undefined;
const backend: Backend = isLocal
  ? (await import("./local/index.ts")).openLocalBackend(home)
  : (await import("./gcp/index.ts")).openGcpBackend(env);
// Standard output is for the command's result, whatever the settings module logs.
if (isLocal) globalThis.console = new Console(process.stderr);
const settings = await loadSettings(env);

export default async function score({ job, pulse, poisonous }: WorkerTask): Promise<WorkerResult> {
  const published: WorkerResult["published"] = [];
  const queue = {
    id: backend.queue.id,
    hasDied: () => false,
    publish: async (topic: string, message: Message): Promise<void> => void published.push([topic, message]),
  };
  const pipeline: Pipeline = { ...backend, queue, settings, window: 0, storesScores: !isLocal };
  const beat = (): number => pulse[0]!++;
  const onRow = (index: number): void => {
    beat();
    pulse[1] = index;
  };
  beat();
  const timer = setInterval(beat, SECOND);
  try {
    await scoreBatch(pipeline, job, { mayOverrun: isLocal, isolation: poisonous && { poisonous, onRow } });
    return { published };
  } catch (error) {
    return { published, error };
  } finally {
    clearInterval(timer);
  }
}
