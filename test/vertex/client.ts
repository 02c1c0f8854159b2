import { setImmediate } from "node:timers/promises";
import { createApp } from "../../shared/http/app.ts";
import type { CustomModel } from "../../shared/models/settings.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { stages } from "../support/stages.ts";

export const LOCATION = "projects/p/locations/l";
export const INSTANCES = `/v1/${LOCATION}:evaluateInstances`;

/** The app on ports in memory, with a clock that skips its waits. */
export function vertex(env: Record<string, string> = {}, models: Record<string, CustomModel> = {}) {
  const { runtime: manual, drain, waiting } = stages({ settings: settingsOf(env, { models }) });
  let skipped = 0;
  const now = () => manual.clock.now() + skipped;
  const runtime = {
    ...manual,
    clock: { now, sleep: (ms: number) => setImmediate().then(() => void (skipped += ms)) },
  };
  const app = createApp(runtime);

  async function send(method: string, path: string, body?: unknown) {
    const sent = typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body);
    const response = await app.request(path, { method, body: sent });
    return { status: response.status, body: (await response.json()) as any };
  }

  return {
    runtime,
    drain,
    waiting,
    send,
    get: (path: string) => send("GET", path),
    post: (path: string, body?: unknown) => send("POST", path, body),
    evaluate: (body: unknown) => send("POST", INSTANCES, body),
    read: async (bucket: string, name: string) => (await readBytes(runtime.bucket(bucket), name)).toString(),
  };
}
