/** Runs the functions' own handlers, and holds what each of them does against what infra/ lets it do. */
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { FUNCTIONS } from "../../functions/index.ts";
import { createApp } from "../../shared/http/app.ts";
import type { Bucket } from "../../shared/ports/bucket.ts";
import type { Query, Write } from "../../shared/ports/store.ts";
import { cloudProfile, type Runtime } from "../../shared/scoring/runtime.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import type { Handlers } from "../../shared/service/routes.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { HOUR } from "../../shared/util/clock.ts";
import { ProcessState } from "../../shared/util/process-state.ts";
import { judgeWith } from "../fakes/metrics.ts";
import { createMemoryBackend } from "../fakes/memory-backend.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { exportOf, turn } from "../support/otlp.ts";
import type { Envelope } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";
import { wiring } from "./wiring.ts";

const ROWS = [1, 2, 3].map((id) => ({ id, response: "ebb", reference: id === 1 ? "flow" : "ebb" }));
const BUCKETS = { datasets: "datasets", results: "results", work: "work" };
const VERTEX = "/v1beta1/projects/p/locations/l";

/** The tracing tool that scores are sent back to. */
const server = createServer((request, response) => void request.resume().on("end", () => response.end()));
const tracingUrl = await listenOnLoopback(server);
afterAll(() => void server.close());

const waiting: Envelope[] = [];
const world = createMemoryBackend();
/** As in "scorer write work" and "scorer publish evalweir-wakes". */
const done = new Set<string>();
const queries: [collection: string, Query][] = [];
const writes: Write[] = [];

/** The ports as one function sees them. Its buckets are called as in the wiring. */
function runtimeOf(name: string): Runtime {
  const note = (...words: string[]) => done.add([name, ...words].join(" "));
  const bucket = (called: string): Bucket => {
    const real = world.bucket(called);
    const noting = <T>(access: string, result: T) => (note(access, called), result);
    return {
      uri: (object) => `gs://${called}/${object}`,
      stat: (...args) => noting("read", real.stat(...args)),
      read: (...args) => noting("read", real.read(...args)),
      list: (...args) => noting("read", real.list(...args)),
      write: (...args) => noting("write", real.write(...args)),
      delete: (...args) => noting("write", real.delete(...args)),
      copy: (from, to) => (note("read", from.bucket), noting("write", real.copy(from, to))),
      // Its drafts lie beside the parts.
      compose: (from, to) => (note("write", from.bucket), noting("write", real.compose(from, to))),
    };
  };
  return {
    ...world,
    buckets: BUCKETS,
    bucket,
    queue: {
      id: "pubsub",
      hasDied: () => false,
      publish: async (topic, message) => void (note("publish", topic), waiting.push({ topic, message })),
    },
    store: {
      get: (...args) => world.store.get(...args),
      getMany: (...args) => world.store.getMany(...args),
      query: (...args) => (queries.push(args), world.store.query(...args)),
      commit: (batch) => (writes.push(...batch), world.store.commit(batch)),
      purge: async () => void note("purge, for which expires_at has no index"),
    },
    profile: { ...cloudProfile({}), batchesInFlight: 4 },
    state: new ProcessState(),
    settings: {
      ...settingsOf(
        {
          EVALWEIR_READABLE_BUCKETS: "readable",
          EVALWEIR_WRITABLE_BUCKETS: "writable",
          EVALWEIR_OTLP_ENDPOINT: tracingUrl,
        },
        { models: { a: () => "ebb", b: () => "flow" } },
      ),
      customMetrics: [judgeWith(1)],
    },
  };
}

const runtimes = Object.fromEntries(Object.keys(wiring.functions).map((name) => [name, runtimeOf(name)]));
const api = createApp(runtimes.api!);

/** Delivers until nothing waits. The messages of a `failing` topic become dead letters. */
async function drain(failing?: string) {
  for (let next; (next = waiting.shift());) {
    const topic = next.topic === failing ? TOPICS.deadLetters : next.topic;
    const name = wiring.topics[topic]!.handled_by;
    if (!name) continue;
    const { handlers } = (await FUNCTIONS[wiring.functions[name]!.entry_point]!()) as unknown as {
      handlers: Handlers;
    };
    await world.clock.run(handlers[topic]!(runtimes[name]!, next.message));
  }
}

function send(topic: string, body: unknown, attributes = {}, failing?: string) {
  waiting.push({ topic, message: { data: Buffer.from(JSON.stringify(body)), attributes } });
  return drain(failing);
}

async function drop(objectId: string, content: string, failing?: string) {
  await world.bucket("datasets").write(objectId, content);
  await send(TOPICS.uploads, {}, { eventType: "OBJECT_FINALIZE", objectId }, failing);
}

async function call(method: string, path: string, body?: unknown): Promise<any> {
  const init = { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await world.clock.run(Promise.resolve(api.request(path, init)));
  expect(response.status, await response.clone().text()).toBeLessThan(300);
  await drain();
  return response.json();
}

async function exerciseRuns() {
  await drop("a.jsonl", jsonl(ROWS));
  await drop("b.evalweir.yaml", "metrics: [exact_match]\ngate: { baseline: a.jsonl/latest.json }");
  await drop("b.jsonl", jsonl(ROWS));
  await drop("undeliverable.jsonl", jsonl(ROWS), TOPICS.batches);
  await drop("m.evalweir.yaml", "matrix: { model: [custom:a, custom:b] }");
  await drop("m.jsonl", jsonl([{ reference: "ebb" }]));
  await world.bucket("readable").write("c.jsonl", jsonl(ROWS));
  // A repeat is announced by the function that receives it.
  for (let times = 0; times < 2; times++) {
    await send(TOPICS.requests, { request_id: "message", dataset: "gs://readable/c.jsonl" });
    await call("POST", "/v1/runs", { request_id: "call", rows: ROWS });
  }
  await call("GET", "/v1/runs?experiment=none");
  await call("GET", "/v1/runs?request_id=none");
  await call("POST", `${VERTEX}:evaluateDataset`, {
    dataset: { gcsSource: { uris: ["gs://readable/c.jsonl"] } },
    metrics: [{ exactMatchSpec: {} }],
    outputConfig: { gcsDestination: { outputUriPrefix: "gs://writable/out" } },
  });
  const contexts = `${VERTEX}/metadataStores/default/contexts`;
  await call("POST", `${contexts}?contextId=logged`, { schemaTitle: "system.ExperimentRun" });
  await call("PATCH", `${contexts}/logged`, { metadata: { _state: "COMPLETE" } });
}

async function exerciseMonitors() {
  const spec = {
    metrics: ["exact_match"],
    monitor: { window: "1h", retention: "1d", alerts: [{ silence: "1h" }] },
  };
  await drop("monitors/bot/evalweir.yaml", JSON.stringify(spec));
  await send(TOPICS.events, ROWS[0], { monitor: "bot" });
  await send(TOPICS.events, [ROWS[1], { id: "other" }], { monitor: "bot" }, TOPICS.batches);
  await call("POST", "/v1/monitors/bot/events", ROWS[2]);
  for (const hours of [3, 30]) {
    await world.clock.advance(hours * HOUR);
    await send(TOPICS.sweeps, {});
  }
  expect((await call("GET", "/v1/monitors/bot")).events).toMatchObject({ scored: 2, failed: 2 });
}

async function exerciseOutage() {
  await drop("monitors/judged/evalweir.yaml", "metrics: [judged]");
  await send(TOPICS.events, ROWS[0], { monitor: "judged" });
  expect((await call("GET", "/v1/monitors/judged")).events).toMatchObject({ scored: 1, failed: 0 });
}

async function exerciseTraces() {
  await drop("monitors/traced/evalweir.yaml", "metrics: [json_valid]");
  const spansOf = (name: string) => turn(name, "{}", world.clock.now());
  await call("POST", "/v1/monitors/traced/v1/traces", exportOf(spansOf("called")));
  await send(TOPICS.events, exportOf(spansOf("undeliverable"), "traced"), {}, TOPICS.batches);
  await send(TOPICS.events, exportOf(spansOf("rootless").slice(0, 3), "traced"));
  await world.clock.advance(HOUR);
  await send(TOPICS.sweeps, {});
  expect((await call("GET", "/v1/monitors/traced")).events).toMatchObject({ scored: 2, failed: 1 });
}

beforeAll(async () => {
  await exerciseRuns();
  await exerciseMonitors();
  await exerciseOutage();
  await exerciseTraces();
});

const granted = Object.entries(wiring.functions).flatMap(([name, { buckets, publishes }]) => [
  ...Object.entries(buckets).map(([bucket, access]) => `${name} ${access} ${bucket}`),
  ...publishes.map((topic) => `${name} publish ${topic}`),
]);

test("each function may do all that it does", () => {
  const isAllowed = (action: string) =>
    granted.includes(action) || granted.includes(action.replace(" read ", " write "));
  expect([...done].filter((action) => !isAllowed(action))).toEqual([]);
});

test("and no more, apart from what needs a neural model or a delivery's whole time", () => {
  const unused = granted.filter((grant) => !done.has(grant) && !/neural|models/.test(grant));
  expect(unused).toEqual(["scorer publish evalweir-batches"]);
});

test("every query that filters and orders has its index, and every document that expires its policy", () => {
  const needed = queries.flatMap(([collection, { where = {}, orderBy, descending = false }]) =>
    orderBy && Object.keys(where).length > 0
      ? [{ collection, where: Object.keys(where).join(), order_by: orderBy, descending }]
      : [],
  );
  for (const index of needed) expect(wiring.indexes).toContainEqual(index);
  for (const index of wiring.indexes) expect(needed).toContainEqual(index);
  for (const { collection, expiresAt } of writes) {
    expect(wiring.collections[collection], collection).toMatchObject(expiresAt ? { expires: true } : {});
  }
});

test("without models, a monitor's neural events are counted as failed", async () => {
  // The scorer loads this lazily, and the simulated clock would reach the deadline while it is read from disk.
  await import("../../shared/metrics/neural/prepared-model.ts");
  await drop("monitors/neural/evalweir.yaml", "metrics: [comet]");
  await send(TOPICS.events, { ...ROWS[0], source: "Ebbe" }, { monitor: "neural" });
  const view = await call("GET", "/v1/monitors/neural");
  expect(view.events).toMatchObject({ scored: 0, failed: 1 });
  expect(JSON.stringify(view)).toContain("model_missing");
});

test("each alert policy matches an entry that is really logged", async () => {
  await send(TOPICS.events, ROWS[0], { monitor: "unknown" });
  await send(TOPICS.events, { ...ROWS[0], id: "unwritable" }, { monitor: "bot" });
  await world.clock.advance(3 * HOUR);
  runtimes.sweeper!.bucket = (name) => (name === "results" ? ({} as Bucket) : world.bucket(name));
  await send(TOPICS.sweeps, {});
  for (const [message, { labels }] of Object.entries(wiring.alerts)) {
    const fields = world.logs
      .filter((entry) => entry.message === message)
      .flatMap((entry) => Object.keys(entry.fields!));
    expect(fields, message).toEqual(expect.arrayContaining(labels));
  }
});
