import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";
import { createApp } from "../../../shared/http/app.ts";
import type { Runtime } from "../../../shared/scoring/runtime.ts";
import { listenOnLoopback } from "../../support/loopback.ts";
import { stages } from "../../support/stages.ts";
import { jsonl } from "../../support/workspace.ts";

/** The real app over the real stages, below a path prefix as the api function may be. */
export async function serveApp(runtime: Runtime, atEnd: (stop: () => void) => void = onTestFinished) {
  const app = createApp(runtime);
  const listener = getRequestListener((request) =>
    app.fetch(new Request(request.url.replace(/\/api\/?/, "/"), request)),
  );
  const server = createServer((request, response) => void listener(request, response));
  const origin = await listenOnLoopback(server);
  const stop = () => server.close().closeAllConnections();
  atEnd(stop);
  const root = `${origin}/api`;
  return { root, stop };
}

export async function site(options?: Parameters<typeof stages>[0], atEnd?: (stop: () => void) => void) {
  const world = stages(options);
  const { root, stop } = await serveApp(world.runtime, atEnd);

  /** Starts a run, a second after the last; nothing of it happens until `drain`. */
  async function start(rows: unknown[], spec: object = {}): Promise<string> {
    await world.runtime.clock.advance(1000);
    const name = `${world.runtime.clock.now()}`;
    await world.runtime.bucket("inbox").write(`${name}.evalweir.json`, JSON.stringify(spec));
    await world.drop(`${name}.jsonl`, jsonl(rows));
    const { runs } = await (await fetch(`${root}/v1/runs?page_size=1`)).json();
    return runs[0].run.id;
  }

  async function evaluate(...args: Parameters<typeof start>) {
    const id = await start(...args);
    await world.drain();
    return id;
  }

  return { ...world, root, start, evaluate, stop };
}
