import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Firestore, Timestamp } from "@google-cloud/firestore";
import { PubSub } from "@google-cloud/pubsub";
import { Storage } from "@google-cloud/storage";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openGcpBackend } from "../../shared/backends/gcp/index.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import type { QueueMessage } from "../../shared/ports/queue.ts";
import type { Clock } from "../../shared/util/clock.ts";
import { bucketContract, patternedBytes, readText } from "../ports/bucket-contract.ts";
import { queueContract } from "../ports/queue-contract.ts";
import { storeContract } from "../ports/store-contract.ts";
import { UPLOADS_TOPIC } from "./emulators.ts";

const projectId = process.env.GOOGLE_CLOUD_PROJECT;

function open(clock?: Clock) {
  const backend = openGcpBackend(process.env, clock);
  onTestFinished(() => backend.close());
  return backend;
}

function rawBucket(name: string) {
  const apiEndpoint = process.env.STORAGE_EMULATOR_HOST;
  return new Storage({ projectId, apiEndpoint, apiKey: "none", retryOptions: { autoRetry: false } }).bucket(
    name,
  );
}

async function listen(onMessage: (message: QueueMessage) => void, existingTopic?: string) {
  const pubsub = new PubSub({ projectId });
  const name = existingTopic ?? `topic-${randomUUID()}`;
  if (!existingTopic) await pubsub.createTopic(name);
  const [subscription] = await pubsub.createSubscription(name, `subscription-${randomUUID()}`);
  subscription.on("message", (message) => {
    onMessage({ data: message.data, attributes: message.attributes });
    message.ack();
  });
  onTestFinished(async () => {
    await subscription.close();
    await subscription.delete();
    await pubsub.close();
  });
  return name;
}

bucketContract(open);
storeContract((clock) => open(clock).store);
queueContract(() => ({ queue: open().queue, listen }));

describe("on Google's services", () => {
  it("reads a gzip-encoded object as it is stored", async () => {
    const backend = open();
    const name = randomUUID();
    const packed = gzipSync(patternedBytes(100_000));
    const metadata = { contentEncoding: "gzip" };
    await rawBucket(backend.buckets.work).file(name).save(packed, { metadata, resumable: false });
    const work = backend.bucket(backend.buckets.work);
    expect(await readBytes(work, name)).toEqual(packed);
    expect(await readBytes(work, name, { start: 3, end: 40 })).toEqual(packed.subarray(3, 40));
  });

  it("stores text that holds the client's multipart boundary", async () => {
    const backend = open();
    const work = backend.bucket(backend.buckets.work);
    const name = randomUUID();
    const text = "a\r\n--===============storage_multipart_boundary==--\r\nb";
    expect(await work.write(name, text, { ifGeneration: null })).toBe(true);
    expect(await work.write(name, text, { ifGeneration: null })).toBe(false);
    expect(await readText(work, name)).toBe(text);
  });

  it("composes three levels deep, sets content types and leaves no drafts", async () => {
    const { buckets, ...backend } = open();
    const [work, results] = [backend.bucket(buckets.work), backend.bucket(buckets.results)];
    const folder = randomUUID();
    const digits = Array.from({ length: 1030 }, (_, at) => `${at % 7}`);
    for (const digit of new Set(digits)) await work.write(`${folder}/${digit}`, digit);
    const names = digits.map((digit) => `${folder}/${digit}`);
    await results.compose({ bucket: buckets.work, names }, `${folder}/result.json`);
    await results.write(`${folder}/report.html`, "<p>");

    expect(await readText(results, `${folder}/result.json`)).toBe(digits.join(""));
    const [files] = await rawBucket(buckets.results).getFiles({ prefix: folder });
    expect(files.map(({ metadata }) => metadata.contentType)).toEqual(["text/html", "application/json"]);
    expect((await rawBucket(buckets.work).getFiles({ prefix: ".drafts/" }))[0]).toEqual([]);
  });

  it("announces an upload with the generation that stat gives", async () => {
    const backend = open();
    const datasets = backend.bucket(backend.buckets.datasets);
    const announced: Record<string, string>[] = [];
    await listen(({ attributes }) => announced.push(attributes), UPLOADS_TOPIC);
    const name = `.${randomUUID()}`;
    await datasets.write(name, "{}");
    const { bucket, generation } = (await datasets.stat(name))!;
    const attributes = { bucketId: bucket, objectId: name, objectGeneration: generation };
    await vi.waitFor(() => expect(announced).toContainEqual(expect.objectContaining(attributes)), 30_000);
    await datasets.delete(name);
  });

  it("lays a document out for Firestore's indexes and its TTL policy", async () => {
    const collection = `c-${randomUUID()}`;
    await open().store.commit([{ collection, id: "a", data: [[1]], fields: { n: 2 }, expiresAt: 4e12 }]);
    const firestore = new Firestore({ projectId });
    onTestFinished(() => firestore.terminate());
    expect((await firestore.collection(collection).doc("a").get()).data()).toEqual({
      data: "[[1]]",
      n: 2,
      expires_at: Timestamp.fromMillis(4e12),
      nonce: expect.any(String),
    });
  });
});
