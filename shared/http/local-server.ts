/** The server of `evalweir serve`: the API and the pages on loopback, with the inbox and the sweepers. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { startBackground } from "../service/background.ts";
import type { LocalHost } from "../service/local-host.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { createApp } from "./app.ts";
import { requireLoopback } from "./guards.ts";

export async function startServer(
  host: LocalHost,
  port: number,
): Promise<{ url: string; close(): Promise<void> }> {
  const listener = getRequestListener(createApp(host.runtime, requireLoopback).fetch);
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new Refusal(
      "usage",
      `cannot listen on port ${port} (${messageOf(error)}); choose another with --port`,
    );
  });
  const background = await startBackground(host);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await background.close();
    },
  };
}
