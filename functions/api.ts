/** The api function: serves the HTTP API and the pages. */
import type { HttpFunction, Request } from "@google-cloud/functions-framework";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { cloudLog } from "../shared/backends/gcp/index.ts";
import { createApp } from "../shared/http/app.ts";
import { bodyTooLarge, MAX_BODY_BYTES } from "../shared/http/guards.ts";
import { errorResponse } from "../shared/service/error-response.ts";
import { cloudRuntime } from "./cloud-runtime.ts";

let app: Hono | undefined;

/** The framework has read the body, and unpacked it if it came compressed. Hono's adapter takes it from `rawBody`. */
const api: HttpFunction = getRequestListener(
  async (request, bindings) => {
    if (((bindings.incoming as Request).rawBody?.length ?? 0) > MAX_BODY_BYTES) throw bodyTooLarge();
    app ??= createApp(await cloudRuntime());
    return app.fetch(request, bindings);
  },
  // Google's clients share this process, and keep the platform's own Request and Response.
  { overrideGlobalObjects: false, errorHandler: (error) => errorResponse(error, cloudLog) },
);

export default api;
