/** One seeded schedule of faults over the stages that make events of spans, and what must hold after it. */
import assert from "node:assert/strict";
import { waitingPieces } from "../../../shared/monitors/traces/pieces.ts";
import { monitorView } from "../../../shared/monitors/view.ts";
import { readJson } from "../../../shared/ports/bucket.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { DAY, HOUR } from "../../../shared/util/clock.ts";
import { exportOf, traceId, turn } from "../../support/otlp.ts";
import { seededRandom, World } from "../../runs/faults/world.ts";
import { assertNoText, handlers } from "./simulation.ts";

const NAMES = ["a", "b", "c", "rootless"];
const answerOf = (name: string) => `"secret ${name}"`;

export async function simulateTraces(seed: number, sabotage?: (world: World) => void) {
  const random = seededRandom(seed);
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)]!;
  const isMild = seed % 2 === 0;
  const faults = isMild
    ? { rate: pick(0.005, 0.02, 0.1), budget: 4 }
    : { rate: pick(0.05, 0.3), budget: pick(20, 100) };
  const world = new World({ random, handlers, settings: settingsOf({}), batchesInFlight: 1, faults });
  sabotage?.(world);
  const { clock, queue, store } = world.backend;
  const spec = { metrics: ["json_valid"], monitor: { alerts: [] } };
  await world.backend.bucket("inbox").write("monitors/bot/evalweir.yaml", JSON.stringify(spec));

  const spansOf = (name: string) => turn(name, answerOf(name), Date.UTC(2029, 11, 31));
  const spans = [
    ...NAMES.flatMap((name) => spansOf(name).slice(0, name === "rootless" ? 3 : 4)),
    spansOf("no model call")[3]!,
  ];
  /** Deals the spans out to messages, and lets everything happen. Sweeps race with the wake-ups and each other. */
  async function send(some: object[]) {
    for (const dealt of Map.groupBy(some, () => pick(0, 1, 2, 3)).values())
      await queue.publish(TOPICS.events, {
        data: Buffer.from(JSON.stringify(exportOf(dealt))),
        attributes: {},
      });
    const isEmpty = async () => (await waitingPieces(store, "bot")).length === 0;
    await world.runUntil(isEmpty, (step) => step < 400 && random() < 0.02 && world.send(TOPICS.sweeps));
    await sweepAfter(2 * HOUR);
    return monitorView(world.observer, "bot");
  }
  async function sweepAfter(ms: number) {
    await clock.advance(ms);
    let sweeps = 0;
    await world.withoutFaults(() => world.runUntil(async () => sweeps++ === 2));
  }

  const first = await send(spans);
  // A delay is longer than any quiet time, so a trace may rightly close without some of its spans.
  const areWhole = world.faultCounts.delay === 0;
  if (areWhole)
    assert.equal(first.traces?.without_model_call, 1, "a trace without a model call is counted once");
  const { events, windows, failures } = await send(spans.filter(() => random() < 0.5));
  assert.equal(events.scored + events.failed, NAMES.length, "each trace is counted once");
  assert.equal(failures.expired, undefined, "no span is deleted before its trace has closed");
  const results = world.backend.bucket("results");
  // A trace that delays kept open for an hour fails unread, and so in the window of its arrival.
  const written = await Promise.all(
    windows.map(({ folder }) => readJson<any>(results, `${folder}/result.json`)),
  );
  const rows = written.flatMap(({ metrics_table }) => metrics_table);
  assert.deepEqual(
    rows.map(({ id }: any) => id as string).toSorted(),
    NAMES.map(traceId).toSorted(),
    "each has one row",
  );
  for (const name of areWhole ? NAMES : []) {
    const { response, input_tokens, predicted_trajectory } = rows.find(({ id }: any) => id === traceId(name));
    assert.deepEqual(
      [response, input_tokens, predicted_trajectory.length],
      [answerOf(name), 200, 1],
      "it is whole",
    );
  }
  await sweepAfter(30 * DAY);
  assertNoText(world);
  return { ending: areWhole ? "all whole" : "delayed", faultCounts: world.faultCounts };
}
