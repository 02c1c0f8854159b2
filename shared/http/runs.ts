import { type Context, Hono } from "hono";
import pMap from "p-map";
import { z } from "zod";
import { Refusal } from "../errors.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { parseBody } from "../pipeline/request-body.ts";
import { handleRequest, runsOfRequest } from "../pipeline/request.ts";
import { newestAttempt, retryRun } from "../pipeline/retry.ts";
import { getRun, listRuns, requireRun } from "../pipeline/run-store.ts";
import { summaryOf } from "../pipeline/run-summary.ts";
import type { Run } from "../pipeline/run.ts";
import { cancelRun } from "../pipeline/stop.ts";
import type { Summary } from "../report/summary.ts";
import { specSchema } from "../spec/spec.ts";
import { validate } from "../spec/validate.ts";

const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 100;
const PARALLEL_READS = 16;

/** Strict, since a misspelt filter would answer with other people's runs. */
const listQuery = z
  .strictObject({
    request_id: z.string().optional(),
    experiment: z.string().optional(),
    page_size: z.coerce.number().int().nonnegative().optional(),
    page_token: z.string().optional(),
  })
  .refine(
    (query) => query.request_id === undefined || !(query.experiment ?? query.page_token),
    "request_id goes with neither experiment nor page_token",
  );

const retryBody = specSchema.pick({ budget_usd: true, max_calls: true });

export function runRoutes(pipeline: Pipeline): Hono {
  const answer = async (context: Context, run: Promise<Run>): Promise<Response> =>
    context.json(await summaryOf(pipeline, await run));
  return new Hono()
    .post("/v1/runs", async (context) => answer(context, handleRequest(pipeline, await bodyOf(context))))
    .get("/v1/runs", async (context) => context.json(await pageOfRuns(pipeline, context.req.query())))
    .get("/v1/runs/:id", (context) => answer(context, requireRun(pipeline.store, context.req.param("id"))))
    .post("/v1/runs/:call", async (context) => {
      const [, id = "", verb] = /^(.+):(\w+)$/.exec(context.req.param("call")) ?? [];
      if (verb === "cancel") return answer(context, cancelRun(pipeline, id));
      if (verb === "retry") return answer(context, retry(pipeline, id, await bodyOf(context)));
      return context.notFound();
    });
}

async function bodyOf(context: Context): Promise<Uint8Array> {
  return new Uint8Array(await context.req.arrayBuffer());
}

async function retry(pipeline: Pipeline, id: string, body: Uint8Array): Promise<Run> {
  const raised = body.length > 0 ? validate(retryBody, parseBody(body).value, "request", "bad_request") : {};
  const { spec } = await newestAttempt(pipeline.store, id);
  return retryRun(pipeline, id, { spec: { ...spec, ...raised } });
}

async function pageOfRuns(
  pipeline: Pipeline,
  given: unknown,
): Promise<{ runs: Summary[]; next_page_token?: string }> {
  const { store } = pipeline;
  const { request_id, experiment, page_size, page_token } = validate(
    listQuery,
    given,
    "query",
    "bad_request",
  );
  const size = Math.min(page_size || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  const after = page_token ? (await getRun(store, page_token))?.data : undefined;
  if (page_token && !after) throw new Refusal("bad_request", "query: page_token is not one that a page gave");

  const found =
    request_id === undefined
      ? await listRuns(store, experiment === undefined ? {} : { experiment }, size + 1, after)
      : await runsOfRequest(store, request_id, size);
  // Slices can run to megabytes a run.
  const briefly = async (run: Run): Promise<Summary> => ({
    ...(await summaryOf(pipeline, run)),
    slices: undefined,
  });
  return {
    runs: await pMap(found.slice(0, size), briefly, { concurrency: PARALLEL_READS }),
    next_page_token: found.length > size ? found[size - 1]!.id : undefined,
  };
}
