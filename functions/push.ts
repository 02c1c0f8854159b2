/** Turns a function's handlers into an endpoint for Pub/Sub pushes, with a path for each topic. */
import type { HttpFunction } from "@google-cloud/functions-framework";
import { readPush } from "../shared/backends/gcp/push.ts";
import type { Handlers } from "../shared/service/routes.ts";
import { messageOf } from "../shared/util/errors.ts";
import { cloudRuntime } from "./cloud-runtime.ts";

/** Any status but success makes Pub/Sub deliver again, so a body that can never be read is acknowledged. */
export function onPush(handlers: Handlers): HttpFunction {
  return async (request, response) => {
    const topic = request.path.slice(1);
    if (!Object.hasOwn(handlers, topic)) return void response.sendStatus(404);
    const runtime = await cloudRuntime();
    const message = readPush(request.body);
    try {
      if (message) await handlers[topic]!(runtime, message);
      else runtime.log("WARNING", "not a push message", { topic });
      response.sendStatus(204);
    } catch (error) {
      const { run = "", batch = "" } = message?.attributes ?? {};
      runtime.log("WARNING", "delivery failed", { topic, run, batch, error: messageOf(error) });
      response.sendStatus(500);
    }
  };
}
