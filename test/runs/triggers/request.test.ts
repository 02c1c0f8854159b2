import { expect, test } from "vitest";
import { handleRequestMessage } from "../../../shared/runs/triggers/request.ts";
import { stages } from "../../support/stages.ts";

const rows = [{ response: "the gate", reference: "the gate" }];

function topic() {
  const parts = stages();
  async function send(body: unknown, id?: string) {
    const data = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    await handleRequestMessage(parts.runtime, { data, attributes: {}, id });
    await parts.drain();
    return parts.notifications.at(-1);
  }
  return { ...parts, send };
}

test("without a request_id, a redelivered message is one run and a new message is another", async () => {
  const { send } = topic();
  const ids = [await send({ rows }, "1"), await send({ rows }, "1"), await send({ rows }, "2")].map(
    ({ id }) => id,
  );
  expect(ids[1]).toBe(ids[0]);
  expect(ids[2]).not.toBe(ids[0]);
});

test("a conflict is announced, and the first run stands", async () => {
  const { send } = topic();
  const first = await send({ request_id: "r", rows });
  expect(await send({ request_id: "r", rows, labels: { try: "2" } })).toMatchObject({
    type: "evalweir.run.failed",
    data: { request_id: "r", labels: { try: "2" }, summary: { run: { error: { code: "conflict" } } } },
  });
  expect(await send({ request_id: "r", rows })).toEqual(first);
});

test.each([
  [{ request_id: "r", labels: { ok: "1", "not ok": "2", long: "x".repeat(300) }, rows }, "r", { ok: "1" }],
  [{ request_id: {}, labels: { ok: "1" }, rows }, undefined, { ok: "1" }],
  [{ request_id: "r", labels: "ok", datset: "gs://inbox/a" }, "r", {}],
  [{ request_id: "r", labels: { ["k".repeat(1e6)]: "1" }, rows }, "r", {}],
  [null, undefined, {}],
  [Buffer.from('{"request_id": "r", "rows": ['), undefined, {}],
  [Buffer.of(0xff), undefined, {}],
  [Buffer.of(), undefined, {}],
])("a malformed request is announced once, with what could be read: %#", async (body, requestId, labels) => {
  const { send, notifications } = topic();
  const { type, data } = await send(body, "1");
  expect([type, data.summary.run.error.code]).toEqual(["evalweir.run.failed", "bad_request"]);
  expect([data.request_id, data.labels]).toEqual([requestId, labels]);
  await send(body, "1");
  expect(new Set(notifications.map(({ id }) => id)).size).toBe(1);
});

test("the largest request that is accepted fits Pub/Sub's attributes", async () => {
  const { send, runtime } = topic();
  const publish = runtime.queue.publish.bind(runtime.queue);
  let attributes: [string, string][] = [];
  runtime.queue.publish = (name, message) => {
    attributes = Object.entries(message.attributes);
    return publish(name, message);
  };
  const text = "河".repeat(256);
  const labels = Object.fromEntries(Array.from({ length: 64 }, (_, i) => [String(i).padEnd(128, "k"), text]));
  const { data } = await send({ request_id: text, rows, labels, spec: { experiment: "half \ud83d" } });
  expect(data.status).toBe("succeeded");
  expect(Object.fromEntries(attributes)).toMatchObject({
    request_id: text,
    [`label_${"0".padEnd(128, "k")}`]: text,
  });
  expect(attributes.length).toBeLessThanOrEqual(100);
  const fits = (value: string, bytes: number) => value.isWellFormed() && Buffer.byteLength(value) <= bytes;
  expect(attributes.filter(([key, value]) => !fits(key, 256) || !fits(value, 1024))).toEqual([]);
});

test("a store that is down leaves the message to be delivered again", async () => {
  const { send, runtime } = topic();
  runtime.store.commit = () => Promise.reject(new Error("unavailable"));
  await expect(send({ rows })).rejects.toThrow("unavailable");
});
