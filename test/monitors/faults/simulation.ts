/** One seeded schedule of faults over a monitor's real stages, and what must hold after it. */
import assert from "node:assert/strict";
import { monitorView } from "../../../shared/monitors/view.ts";
import { readJson } from "../../../shared/ports/bucket.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { handlersOf } from "../../../shared/service/routes.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { DAY, HOUR, isoTime, MINUTE } from "../../../shared/util/clock.ts";
import { judgeWith } from "../../fakes/metrics.ts";
import { type Faults, seededRandom, World } from "../../runs/faults/world.ts";

export const handlers = Object.assign(
  {},
  ...(["ingest", "scorer", "splitter", "sweeper"] as const).map((name) => handlersOf(name)),
);
const FIRST_WINDOW = Date.UTC(2029, 11, 31);
const SHORT = 30 * MINUTE;
const LONG = 30 * DAY;

/** In the even windows every answer is wrong, so that a check gives the same verdict whenever it comes. */
const event = (window: number, n: number) => ({
  id: `${window}-${n}`,
  timestamp: isoTime(FIRST_WINDOW + window * HOUR + n * MINUTE),
  response: `secret${window}-${n}`,
  reference: window % 2 ? `secret${window}-${n}` : "other",
});
/** Two rounds of requests. The second repeats events of the first, and brings late ones for its windows. */
const ROUNDS = [
  [[event(0, 0), event(0, 1)], [event(0, 1), event(0, 2), event(1, 0)], [event(1, 1)]],
  [
    [event(2, 0), event(0, 3)],
    [event(2, 1), event(3, 0), event(1, 0)],
    [event(1, 2), event(3, 1)],
  ],
];

interface Scenario {
  faults: Faults;
  retention: number;
  /** For how many calls the judge is down. */
  outage: number;
}

async function play(
  { faults, retention, outage }: Scenario,
  random: () => number,
  sabotage?: (world: World) => void,
) {
  const settings = { ...settingsOf({}), customMetrics: [judgeWith(outage)] };
  const world = new World({ random, handlers, settings, batchesInFlight: 1, faults, warmShare: 0.97 });
  sabotage?.(world);
  const { clock, queue } = world.backend;
  const alerts = [
    { metric: "exact_match", threshold: 0.5, min_events: 1 },
    { metric: "judged", baseline: 0.99 },
    { failed: 1 },
  ];
  const spec = {
    metrics: ["exact_match", "judged"],
    monitor: { retention: `${retention / MINUTE}m`, alerts },
  };
  await world.backend.bucket("inbox").write("monitors/bot/evalweir.yaml", JSON.stringify(spec));

  const view = () => monitorView(world.observer, "bot");
  async function sweepNowAndThen() {
    if (random() > 0.02) return;
    await clock.advance(MINUTE);
    await world.send(TOPICS.sweeps);
  }
  /** Lets everything happen that is under way, and then two sweeps that no fault disturbs. */
  async function settle() {
    await world.runUntil(async () => true);
    await world.withoutFaults(async () => {
      let sweeps = 0;
      await world.runUntil(async () => sweeps++ === 2);
    });
  }

  const sent = new Map<string, string>();
  async function send(events: ReturnType<typeof event>[]) {
    const data = Buffer.from(events.map((one) => JSON.stringify(one)).join("\n"));
    await queue.publish(TOPICS.events, { data, attributes: { monitor: "bot" } });
    for (const { id, timestamp } of events) sent.set(id, `${timestamp.slice(0, 13)}:00:00.000Z`);
  }
  for (const requests of ROUNDS) {
    for (const events of requests.slice(0, -1)) await send(events);
    // The last request waits for a writer to stall, so that it changes a window under that writer.
    const held = requests.slice(-1);
    let sweeps = 0;
    await world.runUntil(
      async () => sweeps++ === 1,
      async (step) => {
        if (world.isStalling && held.length > 0) await send(held.pop()!);
        // Sweeps keep coming while there is work, so that they race with it and with each other.
        if (step < 300) await sweepNowAndThen();
      },
    );
    for (const events of held) await send(events);
    await settle();
    await assertEachEventCountsOnce(world, await view(), sent, retention === LONG);
    if (retention === SHORT) assertNoText(world);
  }
  if (retention === LONG) {
    await clock.advance(LONG);
    await Promise.all([world.send(TOPICS.sweeps), world.send(TOPICS.sweeps)]);
    await settle();
    assertNoText(world);
    await assertEachEventCountsOnce(world, await view(), sent, false);
  }

  const { alerts: raised, events } = await view();
  const announced = raised.flatMap(({ id, state }) =>
    ["opened", ...(state === "resolved" ? [state] : [])].map((change) => `alert-${id}-${change}`),
  );
  assert.deepEqual(
    new Set(world.notifications.map(({ id }) => id)),
    new Set(announced),
    "each alert is announced",
  );
  const found = raised
    .filter(({ rule }) => rule !== "outage")
    .map(({ kind, state, since }) => [kind, state, kind === "threshold" ? since : ""].join(" "));
  return { alerts: found.toSorted(), failed: events.failed, faultCounts: world.faultCounts };
}

async function assertEachEventCountsOnce(
  { backend }: World,
  { events, windows }: Awaited<ReturnType<typeof monitorView>>,
  sent: Map<string, string>,
  hasRows: boolean,
) {
  assert.equal(events.scored + events.failed, sent.size, "each event is counted once");
  const expected = Map.groupBy(sent.keys(), (id) => sent.get(id)!);
  assert.deepEqual(
    new Set(windows.map(({ start }) => start)),
    new Set(expected.keys()),
    "the windows are the events'",
  );
  for (const { start, folder, events: counts, summary_metrics } of windows) {
    const ids = expected.get(start)!.toSorted();
    assert.deepEqual(
      [counts.scored + counts.failed, summary_metrics.row_count],
      [ids.length, ids.length],
      "each event is counted in its own window",
    );
    const read = (file: string) => readJson<any>(backend.bucket("results"), `${folder}/${file}`);
    const { metrics_table: table, ...summary } = await read("result.json");
    assert.deepEqual(await read("summary.json"), summary, "the summary is the result's");
    assert.equal(summary.summary_metrics.row_count, ids.length, "the result is up to date");
    assert.deepEqual(table.map(({ id }: any) => id).toSorted(), hasRows ? ids : [], "each row is there once");
  }
}

export function assertNoText({ backend, notifications }: World) {
  const objects = ["results", "work"].flatMap((name) => [...backend.bucket(name).objects.values()]);
  for (const { info, bytes } of objects) assert.ok(!bytes.includes("secret"), `${info.name} holds text`);
  const documents = [...backend.store.collections.values()].flatMap((collection) => [...collection.values()]);
  assert.ok(
    !JSON.stringify([documents, notifications, backend.logs]).includes("secret"),
    "the store holds text",
  );
}

let faultFree: string[] | undefined;

export async function simulateMonitor(seed: number, sabotage?: (world: World) => void) {
  const calm = { faults: { rate: 0, budget: 0 }, retention: LONG, outage: 0 };
  faultFree ??= (await play(calm, seededRandom(0))).alerts;
  assert.deepEqual(faultFree, [
    "drift open ",
    ...[0, 2].map((window) => `threshold resolved ${isoTime(FIRST_WINDOW + window * HOUR)}`),
  ]);

  const random = seededRandom(seed);
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)]!;
  const isMild = seed % 2 === 0;
  const scenario = {
    faults: isMild
      ? { rate: pick(0.005, 0.02, 0.1), budget: 9 }
      : { rate: pick(0.05, 0.15, 0.4), budget: pick(20, 100) },
    retention: pick(SHORT, LONG),
    outage: pick(0, 0, 3, 15),
  };
  const { alerts, failed, faultCounts } = await play(scenario, random, sabotage);
  // An event fails only after ten failed deliveries, or if its retention ends while it waits for the judge.
  const mayFail = !isMild || (scenario.retention === SHORT && scenario.outage > 0);
  assert.ok(mayFail || failed === 0, "every event is scored");
  if (failed === 0) assert.deepEqual(alerts, faultFree, "the alerts are the fault-free ones");
  return { ending: failed === 0 ? "all scored" : "some failed", faultCounts };
}
