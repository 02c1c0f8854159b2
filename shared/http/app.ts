import { Hono, type MiddlewareHandler } from "hono";
import type { Runtime } from "../scoring/runtime.ts";
import { errorResponse } from "../service/error-response.ts";
import { Evaluations } from "../service/evaluations.ts";
import { Refusal } from "../util/errors.ts";
import { vertexRoutes } from "../vertex/index.ts";
import { limitBody } from "./body-limit.ts";
import { monitorRoutes } from "./monitors.ts";
import { refuseOtherSites } from "./other-sites.ts";
import { pageRoutes } from "./pages/index.ts";
import { runRoutes } from "./runs.ts";
import { schemaRoutes } from "./schema-routes.ts";

/** Everything that `serve` and the api function answer. A route refuses by throwing a `Refusal`. */
export function createApp(runtime: Runtime, guard: MiddlewareHandler = refuseOtherSites): Hono {
  const app = new Hono().use(guard, limitBody);
  const evaluations = new Evaluations(runtime);
  for (const routes of [runRoutes, schemaRoutes, monitorRoutes, vertexRoutes, pageRoutes])
    app.route("/", routes(evaluations));
  return app
    .onError((error) => errorResponse(error, runtime.log))
    .notFound(({ req }) =>
      errorResponse(new Refusal("not_found", `there is no ${req.method} ${req.path}`), runtime.log),
    );
}
