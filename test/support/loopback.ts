/** Servers on free loopback ports. */
import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";

/** Starts a server, and gives its origin, such as `http://127.0.0.1:4711`. */
export async function listenOnLoopback(server: Server, host = "127.0.0.1") {
  // Hundreds of calls may connect at once.
  await once(server.listen({ port: 0, host, backlog: 2048 }), "listening");
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}

/** Different ports that were free a moment ago, for programs that cannot choose their own. */
export async function freePorts(count: number) {
  await using stack = new AsyncDisposableStack();
  const origins = Array.from({ length: count }, () => listenOnLoopback(stack.use(createServer())));
  return (await Promise.all(origins)).map((origin) => new URL(origin).port);
}
