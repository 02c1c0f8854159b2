import { http, type HttpFunction } from "@google-cloud/functions-framework";

/** Every entry point. An instance serves one of them, and loads no other. */
export const FUNCTIONS: Record<string, () => Promise<{ default: HttpFunction }>> = {
  splitter: () => import("./splitter.ts"),
  scorer: () => import("./scorer.ts"),
  aggregator: () => import("./aggregator.ts"),
  ingest: () => import("./ingest.ts"),
  api: () => import("./api.ts"),
  sweeper: () => import("./sweeper.ts"),
};

for (const [name, load] of Object.entries(FUNCTIONS)) {
  http(name, async (request, response) => {
    // The framework ties a request to each timer and socket opened for it, and those live on for a minute or more.
    response.once("close", () => void (request.body = request.rawBody = undefined));
    return (await load()).default(request, response);
  });
}
