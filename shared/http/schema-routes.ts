import { Hono } from "hono";
import { knownMetrics } from "../scoring/plan.ts";
import { Evaluations } from "../service/evaluations.ts";

/** Unlike the package's files, these know the metrics of the settings module. */
export function schemaRoutes({ runtime: { settings } }: Evaluations): Hono {
  return new Hono().get("/v1/schemas/:file", async (context) => {
    const { jsonSchemas } = await import("./schemas/index.ts");
    const schema = jsonSchemas(knownMetrics(settings)).get(context.req.param("file"));
    return schema ? Response.json(schema) : context.notFound();
  });
}
