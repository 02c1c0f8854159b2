/** The entry point of a worker thread: scores one batch for each task. */
import { Console } from "node:console";
import { workerData } from "node:worker_threads";
import type { Backend } from "../../ports/backend.ts";
import type { QueueMessage } from "../../ports/queue.ts";
import type { BatchJob } from "../../runs/queue-messages.ts";
import { scoreBatch } from "../../runs/scorer/score-batch.ts";
import { cloudProfile, createRuntime, localProfile } from "../../scoring/runtime.ts";
import { loadSettings } from "../../spec/settings.ts";
import type { Env } from "../../util/variables.ts";
import { type Watched, whileBeating } from "./heartbeat.ts";

export interface WorkerSetup {
  env: Env;
  /** The home of the embedded backend. Without one, the worker uses Google Cloud. */
  home?: string;
}

/** An ordinary error is returned in the result, so that a rejected task always means that its worker died. */
export interface WorkerResult {
  published: [topic: string, QueueMessage][];
  error?: unknown;
}

const [, { env, home }] = workerData as [unknown, WorkerSetup];
const isLocal = home !== undefined;
const backend: Backend = isLocal
  ? (await import("../../backends/local/index.ts")).openLocalBackend(home)
  : (await import("../../backends/gcp/index.ts")).openGcpBackend(env);
// Standard output is for the command's result, whatever the settings module logs.
if (isLocal) globalThis.console = new Console(process.stderr);
const threadRuntime = createRuntime(
  backend,
  await loadSettings(env),
  isLocal ? localProfile(home, 1) : cloudProfile(env),
);

export default async function score(task: { job: BatchJob } & Watched): Promise<WorkerResult> {
  const published: WorkerResult["published"] = [];
  const queue = {
    id: backend.queue.id,
    hasDied: () => false,
    publish: async (topic: string, message: QueueMessage): Promise<void> =>
      void published.push([topic, message]),
  };
  const runtime = { ...threadRuntime, queue };
  try {
    await whileBeating(task, (isolation) => scoreBatch(runtime, task.job, { isolation }));
    return { published };
  } catch (error) {
    return { published, error };
  }
}
