/** The routes of the web pages. */
import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { listMonitors } from "../monitors/view.ts";
import { errorResponse } from "../service/error-response.ts";
import { Evaluations } from "../service/evaluations.ts";
import { renderPage } from "../web/document.ts";
import type { Page } from "../web/page.ts";
import { comparisonPage } from "./page-data/comparison.ts";
import { experimentPage } from "./page-data/experiment.ts";
import { monitorPage } from "./page-data/monitor.ts";
import { experimentsPage, runsPage } from "./page-data/run-lists.ts";
import { runPage } from "./run-page.ts";

const HEADERS = {
  "cache-control": "no-store",
  // The rest of the policy is in the page's meta tag, where this directive has no effect.
  "content-security-policy": "frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  vary: "accept",
};

/** All pages lie at one level, so that their relative links hold under any path prefix. */
export function pageRoutes(evaluations: Evaluations): Hono {
  const { runtime } = evaluations;
  const pages: Record<string, (request: Context["req"]) => Promise<Page>> = {
    "/": (request) => runsPage(evaluations, request.query()),
    "/run": (request) => runPage(evaluations, request.query("id") ?? ""),
    "/experiments": () => experimentsPage(evaluations),
    "/experiment": (request) => experimentPage(evaluations, request.query("name") ?? "", request.query()),
    "/compare": (request) => comparisonPage(evaluations, request.queries("run") ?? []),
    "/monitors": async () => ({ kind: "monitors", monitors: await listMonitors(runtime) }),
    "/monitor": (request) => monitorPage(runtime, request.query("name") ?? "", request.query()),
  };
  const app = new Hono();
  for (const [path, build] of Object.entries(pages))
    app.get(path, async (context) => answer(context, await build(context.req), 200));
  return app.onError(async (error, context) => {
    const refusal = errorResponse(error, runtime.log);
    const { message } = ((await refusal.json()) as { error: { message: string } }).error;
    return answer(context, { kind: "problem", message }, refusal.status as ContentfulStatusCode);
  });
}

/** Answers with HTML or, for an open page that refreshes itself, with the data alone. */
function answer(context: Context, page: Page, status: ContentfulStatusCode): Response {
  return context.req.header("accept") === "application/json"
    ? context.json(page, status, HEADERS)
    : context.html(renderPage(page, { served: true }), status, HEADERS);
}
