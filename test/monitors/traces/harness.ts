import { createApp } from "../../../shared/http/app.ts";
import { closeTraces } from "../../../shared/monitors/traces/close.ts";
import { unpackPiece, waitingPieces } from "../../../shared/monitors/traces/pieces.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import type { UserCode } from "../../../shared/spec/settings.ts";
import { exportOf, turn } from "../../support/otlp.ts";
import { monitored } from "../harness.ts";

export const KEY = { EVALWEIR_SPAN_KEY: "0123456789abcdef0123456789abcdef" };

/** The monitor `bot` with its HTTP app. Traces close when the test says so, as they do under `serve`. */
export async function traced(options: object = {}, code: Partial<UserCode> = {}, env = {}) {
  const world = await monitored(
    { metrics: ["json_valid"], monitor: { window: "1h", ...options } },
    code,
    env,
  );
  const { runtime, clock, waiting } = world;
  runtime.profile.traceWakeInterval = undefined;
  const app = createApp(runtime);
  const evaluations: (typeof waiting)[number]["message"][] = [];

  const request = async (body: string | Uint8Array, type = "application/json", path = "bot/v1/traces") =>
    app.request(`/v1/monitors/${path}`, {
      method: "POST",
      headers: { "content-type": type, "content-length": String(Buffer.byteLength(body)) },
      body: body as string,
    });
  async function drain() {
    for (let next; (next = waiting.shift());) {
      if (next.topic === TOPICS.evaluations) evaluations.push(next.message);
      else await world.handle(next);
    }
  }
  return {
    ...world,
    request,
    evaluations,
    drain,
    turn: (name: string | number, answer = "{}", more = {}) => turn(name, answer, clock.now(), more),
    export: (spans: object[]) => request(JSON.stringify(exportOf(spans))),
    pieces: async () => (await waitingPieces(runtime.store, "bot")).map(unpackPiece),
    /** Lets time pass, closes what is due, and gives the view. */
    async after(seconds: number) {
      await clock.advance(1000 * seconds);
      await closeTraces(runtime, "bot");
      await drain();
      return world.view();
    },
    async rows() {
      await world.pass(2 * 3600_000);
      return (await world.result()).metrics_table;
    },
  };
}
