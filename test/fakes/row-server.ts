import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { listenOnLoopback } from "../support/loopback.ts";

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
  const url = await listenOnLoopback(server);
  const close = async () => server.close().closeAllConnections();
  return {
    url,
    rows,
    close,
    [Symbol.asyncDispose]: close,
  };
}
