import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MONITOR_COLLECTIONS } from "../../shared/monitors/collections.ts";
import { decode, encode } from "../../shared/monitors/traces/protobuf.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { exportOf, turn } from "../support/otlp.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

const TURNS = 60;
const COLLECTOR = {
  "ce-specversion": "1.0",
  "ce-type": "org.opentelemetry.otlp.traces.v1",
  "content-type": "application/protobuf",
  "content-encoding": "gzip",
};
let cloud: Deployment;
beforeAll(async () => {
  cloud = await startDeployment({ ingests: 2, pump: 32, env: { EVALWEIR_SPAN_KEY: "k".repeat(32) } });
});
afterAll(() => cloud.stop());

const packed = (spans: object[]) => gzipSync(encode("traces", exportOf(spans)));

test("traces whose spans reach two ingest processes and the API are scored whole, and open an alert", async () => {
  await cloud.upload(
    "monitors/bot/evalweir.yaml",
    `metrics: [json_valid, { metric: column, column: input_tokens, name: tokens }]
monitor: { store_text: false, trace_quiet: 1s, alerts: [{ metric: json_valid, baseline: 0.98 }] }`,
  );
  const now = Date.now();
  const turns = Array.from({ length: TURNS }, (_, i) => turn(i, i < TURNS / 2 ? "{}" : "{", now));
  const spansAt = (place: number) => turns.map((spans) => spans[place]!);

  // Each process gets one of the model calls, as Pub/Sub would push it. The first is killed once it has answered.
  for (const [index, place] of [0, 2].entries()) {
    const message = { data: packed(spansAt(place)).toString("base64"), attributes: COLLECTOR };
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ message }),
    };
    expect((await fetch(`${cloud.instance("ingest", index).url}/${TOPICS.events}`, init)).status).toBe(204);
  }
  await cloud.instance("ingest", 0).restart();
  const post = (type: string, body: Uint8Array<ArrayBuffer>) =>
    fetch(`${cloud.api}/v1/monitors/bot/v1/traces`, {
      method: "POST",
      headers: { "content-type": type, "content-encoding": "gzip" },
      // In chunks, as Node's exporter sends it.
      body: new Blob([body]).stream(),
      duplex: "half",
    });
  const inProtobuf = await post("application/x-protobuf", packed([...spansAt(1), { name: "no ids" }]));
  expect(decode("response", Buffer.from(await inProtobuf.arrayBuffer()))).toMatchObject({
    partialSuccess: { rejectedSpans: "1" },
  });
  const repeated = await post("application/json", gzipSync(JSON.stringify(exportOf(spansAt(0)))));
  expect([repeated.status, await repeated.json()]).toEqual([200, {}]);
  await cloud.pubsub.topic(TOPICS.events).publishMessage({ data: packed(spansAt(3)), attributes: COLLECTOR });

  const alert = await cloud.until(() =>
    cloud.notifications.find(({ type }) => type === "evalweir.alert.opened"),
  );
  expect(alert.attributes).toMatchObject({ monitor: "bot", kind: "drift" });
  await cloud.until(async () => (await cloud.firestore.collection(MONITOR_COLLECTIONS.pieces).get()).empty);
  expect(await (await fetch(`${cloud.api}/v1/monitors/bot`)).json()).toMatchObject({
    events: { scored: TURNS, failed: 0 },
    windows: [{ summary_metrics: { "json_valid/mean": expect.closeTo(0.5), "tokens/mean": 200 } }],
  });
});

test("the sweep closes the traces that have no root, of every monitor", async () => {
  const names = ["first", "second"];
  for (const name of names) {
    await cloud.upload(
      `monitors/${name}/evalweir.yaml`,
      "metrics: [json_valid]\nmonitor: { trace_quiet: 1s, trace_timeout: 7s }",
    );
    const json = exportOf(turn(name, "{}", Date.now()).slice(0, 3));
    await cloud.pubsub.topic(TOPICS.events).publishMessage({ json, attributes: { monitor: name } });
  }
  const scored = async () => {
    await cloud.sweep();
    const { monitors }: any = await (await fetch(`${cloud.api}/v1/monitors`)).json();
    return monitors.filter(({ name }: any) => names.includes(name)).map(({ events }: any) => events.scored);
  };
  await expect.poll(scored, { timeout: 90_000, interval: 1000 }).toEqual([1, 1]);
});
