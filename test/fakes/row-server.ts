import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

/** A user's server on loopback that takes rows. `answer` gives the reply's JSON, or a whole `Response`. */
export async function startRowServer(answer: (row: any, request: IncomingMessage) => unknown) {
  const rows: any[] = [];
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const row = await json(request).catch(() => undefined);
    if (!row) return void response.destroy();
    rows.push(row);
    const given = await answer(row, request);
    const reply = given instanceof Response ? given : Response.json(given);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  }
  const server = createServer((request, response) => void handle(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = async () => server.close().closeAllConnections();
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    rows,
    close,
    [Symbol.asyncDispose]: close,
  };
}
