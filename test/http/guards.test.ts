import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { expect, test } from "vitest";
import { limitBody } from "../../shared/http/guards.ts";
import { listenOnLoopback } from "../support/loopback.ts";

test.each([
  ["POST", "\r\n", "[]"],
  ["DELETE", "\r\n", "[]"],
  ["POST", "Content-Length: 2\r\n\r\nab", "[ab]"],
  ["POST", "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n", "[ab]"],
])("under the api function's adapter, a %s that ends in %j has the body %s", async (method, end, body) => {
  const app = new Hono().use(limitBody).all(async ({ req }) => new Response(`[${await req.text()}]`));
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  await using server = createServer((request, response) => void listener(request, response));
  const { port } = new URL(await listenOnLoopback(server));
  const socket = connect(Number(port), "127.0.0.1");
  socket.write(`${method} / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n${end}`);
  expect(await text(socket)).toContain(body);
});
