import { createServer, type ServerHttp2Stream } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { PubSubQueue } from "../../../shared/backends/gcp/pubsub-queue.ts";
import { listenOnLoopback } from "../../support/loopback.ts";

/** A gRPC frame with a `PublishResponse` whose one message id is "1". */
const PUBLISHED = Buffer.from([0, 0, 0, 0, 3, 0x0a, 1, 0x31]);

test("a publish that hangs is tried again within seconds", async () => {
  let attempts = 0;
  const server = createServer();
  server.on("stream", (stream: ServerHttp2Stream) => {
    stream.on("error", () => {}).resume();
    if (++attempts === 1) return;
    stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" })).end(PUBLISHED);
  });
  const emulator = new URL(await listenOnLoopback(server)).host;
  const queue = new PubSubQueue({ projectId: "acme-evals", emulator });
  onTestFinished(async () => {
    await queue.close();
    server.close();
  });
  await queue.publish("wakes", { data: Buffer.from("{}"), attributes: {} });
  expect(attempts).toBe(2);
});
