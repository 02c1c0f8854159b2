import { deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { spansOf } from "../../../shared/dataset/traces/otlp.ts";
import { decodeRequest } from "../../../shared/monitors/traces/export-request.ts";
import { decode, encode } from "../../../shared/monitors/traces/protobuf.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { ROUTES } from "../../../shared/service/routes.ts";
import { exportOf, turn } from "../../support/otlp.ts";
import { traced } from "./harness.ts";

const [JSON_TYPE, PROTOBUF] = ["application/json", "application/x-protobuf"];
const bytesOf = (request: object, type: string) =>
  type.includes("json") ? Buffer.from(JSON.stringify(request)) : encode("traces", request);

async function answerOf(response: Response, type: string) {
  expect(response.headers.get("content-type")).toContain(type);
  const bytes = Buffer.from(await response.arrayBuffer());
  const body =
    type === JSON_TYPE ? JSON.parse(String(bytes)) : decode(response.ok ? "response" : "status", bytes);
  return [response.status, body];
}

test.each([JSON_TYPE, PROTOBUF])("each outcome has the protocol's answer in %s", async (type) => {
  const bot = await traced();
  const send = async (body: string | Uint8Array, path?: string) =>
    answerOf(await bot.request(body, type, path), type);
  const valid = (name: string) => bytesOf(exportOf(bot.turn(name)), type);
  const status = (code: number, part: string) => ({ code, message: expect.stringContaining(part) });

  expect(await send(valid("plain"))).toEqual([200, {}]);
  expect(await send(gzipSync(valid("packed")))).toEqual([200, {}]);
  expect(await send("")).toEqual([200, {}]);
  expect(await send("anything", "bot/v1/metrics")).toEqual([200, {}]);
  expect(await send(bytesOf(exportOf([...bot.turn("partly"), { name: "no ids" }]), type))).toMatchObject([
    200,
    { partialSuccess: { rejectedSpans: "1" } },
  ]);
  expect(await send(valid("cut").subarray(0, 200))).toEqual([400, status(3, "not an OTLP request")]);
  expect(await send('{"response": "an event"}')).toEqual([400, status(3, "not an OTLP request")]);
  expect(await send(gzipSync(valid("cut")).subarray(0, 99))).toEqual([400, status(3, "gzip is damaged")]);
  expect(await send(valid("lost"), "nobody/v1/traces")).toEqual([404, status(5, "no monitor")]);
  expect(await send(Buffer.alloc(33 << 20))).toEqual([413, status(3, "32 MB")]);
  expect(await send(gzipSync(Buffer.alloc(33 << 20)))).toEqual([413, status(3, "unpacked")]);

  vi.spyOn(bot.runtime.store, "commit").mockRejectedValueOnce(new Error("the store is down"));
  expect(await send(valid("again"))).toEqual([503, status(14, "the request failed")]);
  expect(await send(valid("again"))).toEqual([200, {}]);
  expect((await bot.after(30)).events).toMatchObject({ scored: 4, failed: 0 });
});

test("a Collector's file is replayed whole or not at all, and never taken for events", async () => {
  const bot = await traced();
  const send = async (body: string | Uint8Array, path?: string) => {
    const response = await bot.request(body, "application/x-ndjson", path);
    return [response.status, await response.text()];
  };
  const fileOf = (...names: string[]) =>
    names
      .flatMap((name) => bot.turn(name))
      .map((span) => `${JSON.stringify(exportOf([span]))}\r\n{"resourceMetrics": []}\n{}\n\n`)
      .join("");

  expect(await send(fileOf("a", "b", "a"))).toEqual([200, "{}"]);
  expect(await send(gzipSync(fileOf("c")))).toEqual([200, "{}"]);
  for (const body of [
    `${fileOf("d")}{"resourceSp`,
    `${fileOf("d")}{"response": "x"}`,
    fileOf("d").replace(/\s/g, ""),
  ])
    expect(await send(body)).toEqual([400, expect.stringContaining("is not OTLP JSON")]);
  expect(await send(fileOf("d"), "bot/events")).toEqual([400, expect.stringContaining("/v1/traces")]);
  expect((await bot.after(30)).events).toMatchObject({ scored: 3, failed: 0 });
});

test("protobuf gives the spans that JSON does, with values that are empty, zero or beyond 2^53", () => {
  const values = [
    { stringValue: "" },
    { boolValue: false },
    { intValue: "0" },
    { intValue: "-9007199254740993" },
  ];
  const own = [...values, { doubleValue: 0 }, {}, { bytesValue: "AQID" }].map((value, i) => ({
    key: `app.${i}`,
    value,
  }));
  const spans = turn("a", "{}", Date.UTC(2030, 0)).map((span) => ({
    ...span,
    attributes: [...span.attributes, ...own],
  }));
  const read = spansOf(decode("traces", Buffer.from(encode("traces", exportOf(spans)))));
  expect(read).toEqual(spansOf(exportOf(spans)));
  expect(read.spans[0]).toMatchObject({
    inputTokens: 100,
    attributes: { "app.1": false, "app.3": "-9007199254740993" },
  });
});

test("protobuf that is cut at any byte, or is something else, is refused; unknown fields are skipped", async () => {
  const request = exportOf(turn("a", "{}", Date.UTC(2030, 0)));
  const whole = Buffer.from(encode("traces", request));
  const read = async (body: Uint8Array) => spansOf(await decodeRequest(body, "traces", "protobuf"));
  // Fields 100 to 103: a varint, 64 bits, bytes and 32 bits.
  const unknown = Buffer.from("a00601" + "a9060102030405060708" + "b206026869" + "bd0601020304", "hex");
  expect(await read(Buffer.concat([unknown, whole, unknown]))).toEqual(spansOf(request));
  expect(await read(Buffer.concat([gzipSync(whole.subarray(0, 99)), gzipSync(whole.subarray(99))]))).toEqual(
    spansOf(request),
  );

  const cuts = Array.from({ length: whole.length - 1 }, (_, i) => whole.subarray(0, i + 1));
  const texts = ["hi", JSON.stringify(request), `\n${JSON.stringify(request)}`, whole.toString("base64")];
  // As curl's -d sends a file.
  const withoutLineEnds = whole.filter((byte) => byte !== 0x0a && byte !== 0x0d);
  const asGrpc = Buffer.concat([Buffer.from([0, 0, 0, whole.length >> 8, whole.length & 0xff]), whole]);
  const others = [unknown, withoutLineEnds, asGrpc, zstdCompressSync(whole), deflateSync(whole)];
  for (const body of [...cuts, ...others, ...texts.map((text) => Buffer.from(text))])
    await expect(read(body)).rejects.toMatchObject({ code: "bad_request" });
  await expect(decodeRequest(whole, "traces", "json")).rejects.toThrow("check Content-Type");
});

test("a request of millions of empty messages is refused", async () => {
  const bot = await traced();
  expect((await bot.request(Buffer.alloc(9 << 20, "0a00", "hex"), PROTOBUF)).status).toBe(413);
  expect((await bot.request(`{"resourceSpans": [${"{},".repeat(3e6)}{}]}`)).status).toBe(413);
});

test("the Collector's messages reach the monitor of their attribute, or else of each service", async () => {
  const bot = await traced();
  const deliver = (data: Uint8Array, attributes: Record<string, string>) =>
    ROUTES[TOPICS.events]!.handle(bot.runtime, { data, attributes }, {});
  const type = (signal: string) => ({
    "ce-type": `org.opentelemetry.otlp.${signal}.v1`,
    "content-type": "application/protobuf",
  });
  const mixed = ["other", "bot"].flatMap((service) => exportOf(bot.turn(service), service).resourceSpans);

  await deliver(gzipSync(encode("traces", { resourceSpans: mixed })), type("traces"));
  await deliver(encode("traces", exportOf(bot.turn("named"), "other")), {
    ...type("traces"),
    monitor: "bot",
  });
  await deliver(bytesOf(exportOf(bot.turn("json")), JSON_TYPE), {});
  await deliver(Buffer.from("any"), type("metrics"));
  await deliver(Buffer.from("damaged"), { ...type("logs"), monitor: "bot" });
  expect((await bot.after(30)).events).toMatchObject({ scored: 3, failed: 0 });
  expect(
    bot.runtime.logs.filter(({ message }) => message === "events refused").map(({ fields }) => fields),
  ).toEqual([
    { monitor: "other", code: "not_found" },
    { monitor: "bot", code: "bad_request" },
  ]);
});
