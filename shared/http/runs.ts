/** The routes under `/v1/runs`. */
import { type Context, Hono } from "hono";
import pMap from "p-map";
import { z } from "zod";
import type { Summary } from "../results/summary.ts";
import type { Run } from "../runs/run.ts";
import { parseBody } from "../runs/triggers/request-body.ts";
import { Evaluations } from "../service/evaluations.ts";
import { specSchema } from "../spec/spec.ts";
import { SECOND } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { validate } from "../util/validate.ts";

const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 100;
const PARALLEL_READS = 16;

/** Unknown keys are refused, since a misspelt filter would otherwise list everyone's runs. */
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

/** Below the time after which the api function's request is cut off. */
const MAX_WAIT_SECONDS = 240;
const waitQuery = z.object({ wait: z.coerce.number().min(0).optional() });

const retryBody = specSchema.pick({ budget_usd: true, max_calls: true });

export function runRoutes(evaluations: Evaluations): Hono {
  const answer = async (context: Context, run: Promise<Run>): Promise<Response> =>
    context.json(await evaluations.summary(await run));
  return new Hono()
    .post("/v1/runs", async (context) => answer(context, request(evaluations, context)))
    .delete("/v1/runs/:id", async (context) =>
      context.json({ deleted: await evaluations.delete({ ids: [context.req.param("id")] }) }),
    )
    .get("/v1/runs", async (context) => context.json(await pageOfRuns(evaluations, context.req.query())))
    .get("/v1/runs/:id", (context) => answer(context, evaluations.get(context.req.param("id"))))
    .post("/v1/runs/:call", async (context) => {
      const [, id = "", verb] = /^(.+):(\w+)$/.exec(context.req.param("call")) ?? [];
      if (verb === "cancel") return answer(context, evaluations.cancel(id));
      if (verb === "retry") return answer(context, retry(evaluations, id, await bodyOf(context)));
      return context.notFound();
    });
}

async function bodyOf(context: Context): Promise<Uint8Array> {
  return new Uint8Array(await context.req.arrayBuffer());
}

async function request(evaluations: Evaluations, context: Context): Promise<Run> {
  const { wait } = validate(waitQuery, context.req.query(), "query", "bad_request");
  const run = await evaluations.request(await bodyOf(context));
  if (!wait) return run;
  const timeout = AbortSignal.timeout(Math.ceil(Math.min(wait, MAX_WAIT_SECONDS) * SECOND));
  return evaluations.waitUntil(run.id, AbortSignal.any([timeout, context.req.raw.signal]));
}

async function retry(evaluations: Evaluations, id: string, body: Uint8Array): Promise<Run> {
  const raised = body.length > 0 ? validate(retryBody, parseBody(body).value, "request", "bad_request") : {};
  return evaluations.retry(id, (spec) => ({ ...spec, ...raised }));
}

async function pageOfRuns(
  evaluations: Evaluations,
  given: unknown,
): Promise<{ runs: Summary[]; next_page_token?: string }> {
  const { request_id, experiment, page_size, page_token } = validate(
    listQuery,
    given,
    "query",
    "bad_request",
  );
  const size = Math.min(page_size || DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE);
  const after = page_token ? await evaluations.find(page_token) : undefined;
  if (page_token && !after) throw new Refusal("bad_request", "query: page_token is not one that a page gave");

  const { runs, next } =
    request_id === undefined
      ? await evaluations.list(experiment === undefined ? {} : { experiment }, size, after)
      : await evaluations.listOfRequest(request_id, size);
  // A list leaves out the slices, which can be megabytes for each run.
  const briefly = async (run: Run): Promise<Summary> => ({
    ...(await evaluations.summary(run)),
    slices: undefined,
  });
  return {
    runs: await pMap(runs, briefly, { concurrency: PARALLEL_READS }),
    next_page_token: next,
  };
}
