/** Google's client against a scripted server: the faults and requests that the emulator cannot show. */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { inspect } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { StorageBucket } from "../../../shared/backends/gcp/storage-bucket.ts";
import { StorageClient } from "../../../shared/backends/gcp/storage-client.ts";
import { ObjectNotFound } from "../../../shared/ports/bucket.ts";
import { listNames, readText } from "../../ports/bucket-contract.ts";
import { listenOnLoopback } from "../../support/loopback.ts";

type Reply = (response: ServerResponse) => void;

const json =
  (status: number, body: object = {}): Reply =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** Promises ten bytes, sends `text`, and then stalls or hangs up. */
const partial =
  (text: string, then: "stall" | "break"): Reply =>
  (response) =>
    response
      .writeHead(200, { "content-length": 10, "x-goog-generation": "7" })
      .write(text, () => then === "break" && response.socket?.end());

/** The last reply is repeated. */
async function serve(replies: Reply[], timeout?: number) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    const reply = replies[requests.length] ?? replies.at(-1)!;
    requests.push(request);
    request.resume().on("end", () => reply(response));
  });
  const emulator = new URL(await listenOnLoopback(server)).host;
  onTestFinished(() => server.close().closeAllConnections());
  const client = new StorageClient(
    { projectId: "p", emulator, timeout },
    { now: () => 0, sleep: async () => {} },
  );
  return { requests, bucket: new StorageBucket("results", client, "work") };
}

it.each<[string, (bucket: StorageBucket) => Promise<unknown>]>([
  ["stat", (bucket) => bucket.stat("a")],
  ["read", (bucket) => readText(bucket, "a")],
  ["write", (bucket) => bucket.write("a", "row text", { ifGeneration: null })],
  ["copy", (bucket) => bucket.copy({ bucket: "work", name: "a", generation: "1" }, "a")],
  ["list", (bucket) => listNames(bucket)],
  ["delete", (bucket) => bucket.delete("a")],
])("tries to %s seven times in an outage, and its error holds no content", async (_, call) => {
  const { bucket, requests } = await serve([json(503)]);
  const error = await call(bucket).catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({ code: 503 });
  expect(inspect(error, { depth: 9 })).not.toMatch(/row text|72 6f 77/);
  expect(requests).toHaveLength(7);
});

it("sends a small write as one request, again after a rate limit, a reset or silence", async () => {
  const { bucket, requests } = await serve(
    [json(429), (response) => response.destroy(), () => {}, json(200)],
    700,
  );
  expect(await bucket.write("a", "tide")).toBe(true);
  expect(requests.map(({ url }) => url)).toEqual(
    Array(4).fill(expect.stringContaining("uploadType=multipart")),
  );
});

it("refuses at once when access is denied", async () => {
  const { bucket, requests } = await serve([json(403, { error: { message: "no storage.objects.get" } })]);
  await expect(bucket.stat("a")).rejects.toMatchObject({
    code: "access_denied",
    message: expect.stringContaining("objects.get"),
  });
  expect(requests).toHaveLength(1);
});

it.each(["break", "stall"] as const)("resumes a read after a %s, in the same generation", async (fault) => {
  const rest: Reply = (response) => response.writeHead(206).end("456789");
  const { bucket, requests } = await serve([partial("0123", fault), rest], 700);
  expect(await readText(bucket, "a")).toBe("0123456789");
  expect(requests[1]).toMatchObject({
    url: expect.stringContaining("generation=7"),
    headers: { range: "bytes=4-" },
  });
});

it("never joins two generations in one read", async () => {
  const { bucket } = await serve([partial("0123", "break"), json(404)]);
  await expect(readText(bucket, "a")).rejects.toThrow(ObjectNotFound);
});

it("extracts the range itself when the service sends the whole object", async () => {
  const { bucket } = await serve([(response) => response.end("0123456789")]);
  expect(await readText(bucket, "a", { start: 3, end: 6 })).toBe("345");
});

it("follows the pages of a listing, and leaves out folders", async () => {
  const first = json(200, { items: [{ name: "a/" }, { name: "a/1" }], nextPageToken: "next" });
  const { bucket, requests } = await serve([first, json(200, { items: [{ name: "a/2" }] })]);
  expect(await listNames(bucket, "a")).toEqual(["a/1", "a/2"]);
  expect(requests[1]?.url).toContain("pageToken=next");
});

it("ends a compose with a create-only copy, and accepts that another writer came first", async () => {
  const { bucket, requests } = await serve([json(404), json(200), json(412), json(200)]);
  await bucket.compose({ bucket: "work", names: ["1", "2"] }, "result.json");
  expect(requests.map(({ method }) => method)).toEqual(["GET", "POST", "POST", "DELETE"]);
  expect(requests[2]?.url).toMatch(/rewriteTo\/b\/results\/o\/result\.json\?ifGenerationMatch=0$/);
});

it("keeps the condition of a write that goes up in pieces", async () => {
  const replies = [json(200, { generation: "7" }), json(200), json(200), json(200), json(412), json(200)];
  const { bucket, requests } = await serve(replies);
  expect(await bucket.write("a", Buffer.alloc(9_000_000), { ifGeneration: "7" })).toBe(false);
  expect(requests[4]?.url).toMatch(/rewriteTo\/b\/results\/o\/a\?ifGenerationMatch=7$/);
});
