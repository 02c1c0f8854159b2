/**
 * A model of a cloud run's cost and time, from the operations that the real stages make on a million rows:
 * `node bench/cost.ts DATA_FOLDER`. Prices are us-central1's list prices, without free tiers.
 */
import { createReadStream } from "node:fs";
import { handlers as aggregator } from "../functions/aggregator.ts";
import { handlers as scorer } from "../functions/scorer.ts";
import { handlers as splitter } from "../functions/splitter.ts";
import type { QueueMessage } from "../shared/ports/queue.ts";
import { cloudProfile, type Runtime } from "../shared/scoring/runtime.ts";
import { TOPICS } from "../shared/scoring/topics.ts";
import { settingsOf } from "../shared/spec/settings.ts";
import { ProcessState } from "../shared/util/process-state.ts";
import { createMemoryBackend } from "../test/fakes/memory-backend.ts";
import { inputFile } from "./support/inputs.ts";
import { sized } from "./support/measure.ts";

const ROWS = 1_000_000;
const ROW_BYTES = 300;
const WINDOW = 32;
/** Assumed, not measured: the seconds of one call, the bytes a second of a transfer, and how much slower a vCPU is. */
const ASSUMED = { firestore: 0.03, storage: 0.08, publish: 0.05, bandwidth: 50e6, cpu: 2 };
const PRICES = {
  "Firestore reads": 0.03 / 1e5,
  "Firestore writes and deletes": 0.09 / 1e5,
  "Storage writes and lists": 0.005 / 1e3,
  "Storage reads": 0.0004 / 1e3,
  "Pub/Sub bytes, in and out": 40 / 2 ** 40,
  "function requests": 0.4 / 1e6,
  "function seconds, 1 vCPU and 2 GiB": 0.000024 + 2 * 0.0000025,
};

const used = Object.fromEntries(Object.keys(PRICES).map((item) => [item, 0])) as typeof PRICES;
const secondsByTopic: Record<string, number> = {};
const waiting: [string, QueueMessage][] = [];
let waited = 0;

function count(item: keyof typeof PRICES, units: number, seconds: number) {
  used[item] += units;
  waited += seconds;
}

const queue = {
  id: "counted",
  hasDied: () => false,
  async publish(topic: string, message: QueueMessage) {
    const bytes = Math.max(1000, message.data.length);
    // A window's batches are published together.
    const latency = topic === TOPICS.batches ? ASSUMED.publish / (WINDOW / 2) : ASSUMED.publish;
    count("Pub/Sub bytes, in and out", 2 * bytes, latency + bytes / ASSUMED.bandwidth);
    waiting.push([topic, message]);
  },
};
const backend = createMemoryBackend({ queue });

function counted<Port extends object>(
  port: Port,
  meters: Partial<Record<keyof Port, (...args: any[]) => void>>,
): Port {
  return new Proxy(port, {
    get:
      (target: any, method: string) =>
      (...args: unknown[]) => {
        meters[method as keyof Port]?.(...args);
        return target[method](...args);
      },
  });
}

const firestoreRead = (documents: number) => count("Firestore reads", documents, ASSUMED.firestore);
const storageRead = () => count("Storage reads", 1, ASSUMED.storage);
const storageWrite = (calls: number) => count("Storage writes and lists", calls, calls * ASSUMED.storage);
const runtime: Runtime = {
  ...backend,
  settings: settingsOf({}),
  profile: { ...cloudProfile({}), batchesInFlight: WINDOW },
  state: new ProcessState(),
  store: counted(backend.store, {
    get: () => firestoreRead(1),
    getMany: (_, ids) => firestoreRead(ids.length),
    query: () => firestoreRead(1),
    commit: (writes: any[]) =>
      count(
        "Firestore writes and deletes",
        writes.length + writes.filter((write) => write.expiresAt).length,
        ASSUMED.firestore,
      ),
  }),
  bucket: (name) =>
    counted(backend.bucket(name), {
      stat: storageRead,
      read: storageRead,
      list: () => storageWrite(1),
      copy: () => storageWrite(1),
      compose: ({ names }) => storageWrite(Math.ceil(names.length / 31) + 1),
      delete: () => (waited += ASSUMED.storage / 32),
      write(_, content) {
        storageWrite(1);
        waited += content.length / ASSUMED.bandwidth;
      },
    }),
};

const inbox = backend.bucket("inbox");
await inbox.write(
  "a.jsonl",
  createReadStream(await inputFile(process.argv[2]!, "sentences", sized(ROWS, 5000))),
);
const scale = (ROWS * ROW_BYTES) / (await inbox.stat("a.jsonl"))!.size;
const handlers = { ...splitter, ...scorer, ...aggregator };
waiting.push([
  TOPICS.uploads,
  { data: new Uint8Array(), attributes: { eventType: "OBJECT_FINALIZE", objectId: "a.jsonl" } },
]);
for (const [topic, message] of waiting) {
  const started = process.threadCpuUsage();
  waited = 0;
  await handlers[topic]?.(runtime, message);
  // The splitter downloads what it publishes, and a scorer receives it.
  if (topic === TOPICS.batches) waited += message.data.length / ASSUMED.bandwidth;
  const seconds = waited + (ASSUMED.cpu * process.threadCpuUsage(started).user) / 1e6;
  count("function requests", 1, 0);
  count("function seconds, 1 vCPU and 2 GiB", seconds, 0);
  secondsByTopic[topic] = (secondsByTopic[topic] ?? 0) + seconds * scale;
}
if (!backend.logs.some(({ fields }) => fields?.status === "succeeded"))
  throw new Error("the run did not succeed");

console.log(`Scaled to ${ROW_BYTES} bytes a row.\n\n| Item | A million rows | Cost |\n|---|---|---|`);
let total = 0;
for (const [item, price] of Object.entries(PRICES)) {
  const units = used[item as keyof typeof PRICES] * scale;
  total += units * price;
  console.log(`| ${item} | ${Math.round(units).toLocaleString("en")} | $${(units * price).toFixed(4)} |`);
}
// Wakes are taken one after another, and half a window of batches side by side.
const { [TOPICS.batches]: scoring = 0, ...serial } = secondsByTopic;
const seconds = scoring / (WINDOW / 2) + Object.values(serial).reduce((sum, part) => sum + part);
console.log(`\nA million rows: $${total.toFixed(3)}, about ${Math.round(seconds)} s`);
console.log(`100 million rows: $${(100 * total).toFixed(2)}, about ${Math.round((100 * seconds) / 60)} min`);
