/** Registers every deployed function. An instance serves one of them, and imports it on the first request. */
import { http, type HttpFunction } from "@google-cloud/functions-framework";

import { disableDomains } from "./no-domains.ts";

export const FUNCTIONS: Record<string, () => Promise<{ default: HttpFunction }>> = {
  splitter: () => import("./splitter.ts"),
  scorer: () => import("./scorer.ts"),
  aggregator: () => import("./aggregator.ts"),
  ingest: () => import("./ingest.ts"),
  api: () => import("./api.ts"),
  sweeper: () => import("./sweeper.ts"),
};

disableDomains();
for (const [name, load] of Object.entries(FUNCTIONS)) {
  http(name, async (request, response) => {
    // Free the body: the framework keeps a request alive through its timers and sockets for a minute or more.
    response.once("close", () => void (request.body = request.rawBody = undefined));
    return (await load()).default(request, response);
  });
}
