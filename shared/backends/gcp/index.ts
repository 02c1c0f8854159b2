/** Opens the Google Cloud backend from environment variables. */
import type { Backend, Log } from "../../ports/backend.ts";
import { type Clock, systemClock } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { type Env, variable } from "../../util/variables.ts";
import { FirestoreStore } from "./firestore-store.ts";
import { PubSubQueue } from "./pubsub-queue.ts";
import { StorageBucket } from "./storage-bucket.ts";
import { StorageClient } from "./storage-client.ts";

const REQUIRED = [
  "GOOGLE_CLOUD_PROJECT",
  "EVALWEIR_DATASETS_BUCKET",
  "EVALWEIR_RESULTS_BUCKET",
  "EVALWEIR_WORK_BUCKET",
] as const;

export interface GcpBackend extends Backend {
  close(): Promise<void>;
}

/** Each of Google's clients is loaded when it is first needed, which keeps cold starts short. */
export function openGcpBackend(env: Env, clock: Clock = systemClock): GcpBackend {
  const settings = requireSettings(env);
  const projectId = settings.GOOGLE_CLOUD_PROJECT;
  const buckets = {
    datasets: settings.EVALWEIR_DATASETS_BUCKET,
    results: settings.EVALWEIR_RESULTS_BUCKET,
    work: settings.EVALWEIR_WORK_BUCKET,
  };
  const storage = new StorageClient({ projectId, emulator: variable(env, "STORAGE_EMULATOR_HOST") }, clock);
  const queue = new PubSubQueue({ projectId, emulator: variable(env, "PUBSUB_EMULATOR_HOST") });
  const store = new FirestoreStore(
    {
      projectId,
      databaseId: variable(env, "EVALWEIR_DATABASE") || "(default)",
      emulator: variable(env, "FIRESTORE_EMULATOR_HOST"),
    },
    clock,
  );
  return {
    buckets,
    bucket: (name) => new StorageBucket(name, storage, buckets.work),
    queue,
    store,
    clock,
    log: cloudLog,
    async close() {
      await Promise.all([queue.close(), store.close()]);
    },
  };
}

function requireSettings(env: Env): Record<(typeof REQUIRED)[number], string> {
  const missing = REQUIRED.filter((name) => !variable(env, name));
  if (missing.length > 0) {
    throw new Refusal("missing_setting", `Set ${missing.join(", ")} to reach your Google Cloud deployment.`);
  }
  return env as Record<(typeof REQUIRED)[number], string>;
}

/** Logs JSON lines to standard output, which Cloud Run turns into structured entries. */
export const cloudLog: Log = (severity, message, fields) => {
  process.stdout.write(`${JSON.stringify({ ...fields, severity, message })}\n`);
};
