/** The HTTP app that `serve` and the api function both answer with. */
import { Hono, type MiddlewareHandler } from "hono";
import { knownMetrics } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { errorResponse } from "../service/error-response.ts";
import { Evaluations } from "../service/evaluations.ts";
import { Refusal } from "../util/errors.ts";
import { vertexRoutes } from "../vertex/index.ts";
import { comparisonRoutes } from "./comparisons.ts";
import { limitBody, refuseOtherSites } from "./guards.ts";
import { labelRoutes } from "./labels.ts";
import { monitorRoutes } from "./monitors.ts";
import { isOtlp, otlpError } from "./otlp.ts";
import { pageRoutes } from "./pages.ts";
import { rowRoutes } from "./rows.ts";
import { runRoutes } from "./runs.ts";

/** A route refuses a request by throwing a `Refusal`. */
export function createApp(runtime: Runtime, guard: MiddlewareHandler = refuseOtherSites): Hono {
  const app = new Hono().use(guard, limitBody);
  const evaluations = new Evaluations(runtime);
  for (const routes of [
    runRoutes,
    rowRoutes,
    labelRoutes,
    comparisonRoutes,
    schemaRoutes,
    monitorRoutes,
    vertexRoutes,
    pageRoutes,
  ])
    app.route("/", routes(evaluations));
  return app
    .onError((error, context) => {
      const response = errorResponse(error, runtime.log);
      return isOtlp(context) ? otlpError(context, response) : response;
    })
    .notFound(({ req }) =>
      errorResponse(new Refusal("not_found", `there is no ${req.method} ${req.path}`), runtime.log),
    );
}

/** Serves the JSON Schemas. Unlike the package's files, they include the metrics of the settings module. */
function schemaRoutes({ runtime: { settings } }: Evaluations): Hono {
  return new Hono().get("/v1/schemas/:file", async (context) => {
    const { jsonSchemas } = await import("./schemas/index.ts");
    const schema = jsonSchemas(knownMetrics(settings)).get(context.req.param("file"));
    return schema ? Response.json(schema) : context.notFound();
  });
}
