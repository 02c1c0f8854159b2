/** The whole service on the emulators, wired as it is in the cloud. For tests and benchmarks alike. */
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Firestore } from "@google-cloud/firestore";
import { PubSub } from "@google-cloud/pubsub";
import { Storage } from "@google-cloud/storage";
import { parse } from "yaml";
import { FUNCTIONS } from "../../functions/index.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { inheritedEnv } from "../support/environment.ts";
import { startEmulators } from "./emulators.ts";
import { Instance } from "./instance.ts";
import { startPulling } from "./pull.ts";
import { startPump } from "./pump.ts";

const EMULATORS = ["FIRESTORE_EMULATOR_HOST", "PUBSUB_EMULATOR_HOST", "STORAGE_EMULATOR_HOST"];
const WIRING = parse(readFileSync(new URL("../../infra/wiring.yaml", import.meta.url), "utf8"));
/** For the topics that have dead letters when deployed. It is the least that Pub/Sub allows, so that tests end sooner. */
const MAX_DELIVERIES = 5;
const PUMPED_PER_INSTANCE = 8;

export interface DeploymentOptions {
  /** Processes of the scorer. More than one are fed by the pump. */
  scorers?: number;
  /** The same for the ingest function. */
  ingests?: number;
  /** For every function. */
  env?: Record<string, string>;
  /** Delivers by pulling, this many messages of a topic at once to each instance, in place of the emulator's push. */
  pump?: number;
}

export type Deployment = Awaited<ReturnType<typeof startDeployment>>;

/** A fresh project on the emulators that `process.env` names. If it names none, they are started too. */
export async function startDeployment(options: DeploymentOptions = {}) {
  const { scorers = 1, ingests = 1, pump = scorers * ingests > 1 ? PUMPED_PER_INSTANCE : 0 } = options;
  await using stack = new AsyncDisposableStack();
  if (!EMULATORS.every((name) => process.env[name])) {
    const emulators = await startEmulators();
    Object.assign(process.env, emulators.env);
    stack.defer(() => {
      for (const name of EMULATORS) delete process.env[name];
      return emulators.stop();
    });
  }

  const projectId = `evalweir-${randomBytes(4).toString("hex")}`;
  const pubsub = stack.adopt(new PubSub({ projectId }), (client) => client.close());
  const firestore = stack.adopt(new Firestore({ projectId }), (client) => client.terminate());
  const apiEndpoint = process.env.STORAGE_EMULATOR_HOST;
  const storage = new Storage({ projectId, apiEndpoint, apiKey: "none", retryOptions: { autoRetry: false } });
  const bucket = async (role: string) => (await storage.createBucket(`${projectId}-${role}`))[0];
  const buckets = {
    datasets: await bucket("datasets"),
    results: await bucket("results"),
    work: await bucket("work"),
  };
  const env = {
    ...inheritedEnv(),
    GOOGLE_CLOUD_PROJECT: projectId,
    EVALWEIR_DATASETS_BUCKET: buckets.datasets.name,
    EVALWEIR_RESULTS_BUCKET: buckets.results.name,
    EVALWEIR_WORK_BUCKET: buckets.work.name,
    ...options.env,
  };

  const instances = Object.keys(FUNCTIONS).flatMap((name) =>
    Array.from({ length: { scorer: scorers, ingest: ingests }[name] ?? 1 }, () => new Instance(name, env)),
  );
  const instancesOf = (name: string) => instances.filter((instance) => instance.name === name);
  for (const instance of instances) stack.defer(() => instance.kill());
  const [handled] = await Promise.all([handledTopics(), ...instances.map((instance) => instance.start())]);

  const topics = new Set([...Object.values(TOPICS), ...handled.map(({ topic }) => topic)]);
  await Promise.all([...topics].map((topic) => pubsub.createTopic(topic)));
  await buckets.datasets.createNotification(`projects/${projectId}/topics/${TOPICS.uploads}`, {
    eventTypes: ["OBJECT_FINALIZE"],
  });

  /** Deleted in the end, or the emulator would go on pushing to ports that others take. */
  async function subscribe(topic: string, name: string, settings = {}) {
    const [subscription] = await pubsub.createSubscription(topic, name, {
      ackDeadlineSeconds: 600,
      ...settings,
    });
    stack.defer(() => subscription.delete().then(() => {}));
    return subscription;
  }

  const deadLetterPolicy = {
    deadLetterTopic: `projects/${projectId}/topics/${TOPICS.deadLetters}`,
    maxDeliveryAttempts: MAX_DELIVERIES,
  };
  for (const { name, topic } of handled) {
    const endpoints = instancesOf(name).map(({ url }) => `${url}/${topic}`);
    const subscription = await subscribe(topic, `${topic}-${name}`, {
      ...(WIRING.topics[topic]?.attempts && { deadLetterPolicy }),
      ...(!pump && { pushEndpoint: endpoints[0] }),
    });
    if (pump) stack.defer(startPump(subscription.name, endpoints, pump));
  }

  /** The CloudEvents that have been announced, each with its message's `attributes`. */
  const notifications: any[] = [];
  const listener = await subscribe(TOPICS.notifications, "listener");
  stack.defer(
    startPulling(listener.name, 100, async ({ message: { data, attributes } }) => {
      notifications.push({ ...JSON.parse(Buffer.from(data!, "base64").toString()), attributes });
      return true;
    }),
  );

  /** Polls until `look` gives a value. If it never does, the error holds what the functions printed. */
  async function until<T>(look: () => T | Promise<T>, timeoutMs = 90_000) {
    for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await setTimeout(25)) {
      const found = await look();
      if (found) return found;
    }
    const printed = instances.flatMap(({ name, output }) =>
      output.slice(-20).map((line) => `${name}: ${line}`),
    );
    throw new Error(`Waited ${timeoutMs} ms in vain.\n${printed.join("\n")}`);
  }

  async function readText(uri: string) {
    const [, bucketName, name] = /^gs:\/\/([^/]+)\/(.+)$/.exec(uri)!;
    return (await storage.bucket(bucketName!).file(name!).download())[0].toString();
  }

  const resources = stack.move();
  const stop = () => resources.disposeAsync();
  return {
    projectId,
    /** All that `openGcpBackend` and the command line need to reach this deployment. */
    env,
    pubsub,
    firestore,
    storage,
    buckets,
    instances,
    /** `instance("scorer", 1).restart()` */
    instance: (name: string, index = 0) => instancesOf(name)[index]!,
    api: instancesOf("api")[0]!.url,
    notifications,
    until,
    readText,
    upload: (name: string, content: string | Buffer) =>
      buckets.datasets.file(name).save(content, { resumable: false }),
    /** No scheduler runs here; this is one of its ticks. */
    sweep: () => pubsub.topic(TOPICS.sweeps).publishMessage({ data: Buffer.from("{}") }),
    /** The announcement that the run of an uploaded file has ended. */
    endOf: (name: string, timeoutMs?: number) =>
      until(
        () =>
          notifications.find(
            ({ data }) => data.summary?.run.dataset[0] === `gs://${buckets.datasets.name}/${name}`,
          ),
        timeoutMs,
      ),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

async function handledTopics() {
  const byFunction = Object.entries(FUNCTIONS).map(async ([name, load]) => {
    const { handlers = {} } = (await load()) as { handlers?: object };
    return Object.keys(handlers).map((topic) => ({ name, topic }));
  });
  return (await Promise.all(byFunction)).flat();
}
