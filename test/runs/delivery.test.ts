import { expect, test } from "vitest";
import { wakeAfterDeadLetter } from "../../shared/runs/queue-messages.ts";
import { cancelRun, listRuns } from "../../shared/runs/store.ts";
import { sweepRuns } from "../../shared/runs/sweeper.ts";
import { retryRun } from "../../shared/runs/triggers/retry.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { HOUR, MINUTE } from "../../shared/util/clock.ts";
import { comparable, sentencePairs } from "../support/rows.ts";
import { type Envelope, stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const ROWS = 750;
const BATCH_ROWS = 100;
const DATASET = jsonl(sentencePairs(ROWS));
const isBatch = ({ topic }: Envelope) => topic === TOPICS.batches;

async function started(batchesInFlight = 4) {
  const world = stages({
    batchesInFlight,
    settings: settingsOf({ EVALWEIR_BATCH_ROWS: String(BATCH_ROWS) }),
  });
  await world.drop("evalweir.yaml", "metrics: [bleu, rouge_l]\nslice_by: group");
  await world.drop("a.jsonl", DATASET);
  const [run] = await listRuns(world.runtime.store, {}, 1);
  const allButBatches = () => {
    const next = world.waiting.findIndex((envelope) => !isBatch(envelope));
    return next < 0 ? [] : world.waiting.splice(next, 1);
  };
  return { ...world, id: run!.id, allButBatches };
}

async function resultOf(world: Awaited<ReturnType<typeof started>>) {
  await world.drain();
  return comparable(await world.latest("a.jsonl"));
}

const expected = await resultOf(await started());

test("every row is in the table once, in order, and no work is left behind", async () => {
  const world = await started();
  expect((await resultOf(world)).metrics_table.map(({ id }: any) => id)).toEqual([...Array(ROWS).keys()]);
  expect(world.notifications.map(({ type }) => type)).toEqual(["evalweir.run.finished"]);
  expect(world.runtime.bucket("work").objects.size).toBe(0);
});

test.each([1, 3, 32])("%i batches in flight give the same result", async (batchesInFlight) => {
  expect(await resultOf(await started(batchesInFlight))).toEqual(expected);
});

test("batches that arrive twice at once, and last first, give the same result", async () => {
  const world = await started();
  await world.drain(() =>
    world.waiting.splice(-1).flatMap((envelope) => (isBatch(envelope) ? [envelope, envelope] : envelope)),
  );
  expect(await resultOf(world)).toEqual(expected);
});

test("no more batches are in flight than the profile allows", async () => {
  const world = await started(3);
  await world.drain(world.allButBatches);
  expect(world.waiting.map(({ message }) => message.attributes.batch)).toEqual(["0", "1", "2"]);
});

test("the sweeper republishes lost batches once they are overdue, and no sooner", async () => {
  const world = await started();
  await world.drain(world.allButBatches);
  world.waiting.length = 0;
  await sweepRuns(world.runtime);
  await world.drain(world.allButBatches);
  expect(world.waiting).toEqual([]);
  await world.runtime.clock.advance(13 * MINUTE);
  await sweepRuns(world.runtime);
  expect(await resultOf(world)).toEqual(expected);
});

test("a run whose scorers never answer ends as stalled, and a retry finishes it", async () => {
  const world = await started();
  for (
    await world.drain(world.allButBatches);
    world.waiting.length > 0;
    await world.drain(world.allButBatches)
  ) {
    for (const { message } of world.waiting.splice(0))
      await wakeAfterDeadLetter(world.runtime.queue, message);
  }
  const stalled = await world.latest("a.jsonl");
  expect(stalled.run).toMatchObject({ status: "failed", error: { code: "stalled" }, failed_rows: ROWS });
  expect(stalled.statistics.bleu).toMatchObject({ scored: 0, failures: { not_run: ROWS }, bounds: [0, 1] });

  await world.runtime.clock.advance(HOUR);
  await retryRun(world.runtime, world.id);
  expect(await resultOf(world)).toEqual(expected);
});

test("a cancelled run keeps what was scored, and fails the rest as not run", async () => {
  const world = await started();
  await world.drain(world.allButBatches);
  const first = [world.waiting.splice(0, 1)];
  await world.drain(() => first.pop() ?? []);
  await cancelRun(world.runtime, world.id);
  const result = await resultOf(world);
  expect(result.status).toBe("cancelled");
  expect(result.statistics.bleu).toMatchObject({ scored: BATCH_ROWS, failed: ROWS - BATCH_ROWS });
  expect(result.metrics_table.slice(0, BATCH_ROWS)).toEqual(expected.metrics_table.slice(0, BATCH_ROWS));
  expect(result.metrics_table.at(-1)).toMatchObject({
    "bleu/score": null,
    "bleu/reason": "not_run: the run stopped (cancelled)",
  });
});

test("overwriting the dataset does not reach a run that has begun", async () => {
  const world = await started();
  await world.drain(world.allButBatches);
  await world.runtime.bucket("inbox").write("a.jsonl", "gone");
  expect(await resultOf(world)).toEqual(expected);
});

test("a run whose work files are removed ends with that cause", async () => {
  const world = await started();
  await world.drain(world.allButBatches);
  world.runtime.bucket("work").objects.clear();
  await world.drain();
  expect((await world.latest("a.jsonl")).run).toMatchObject({
    status: "failed",
    error: { code: "work_lost" },
  });
});

test("a small run that starts later waits for a large one's batches in flight, not for all of them", async () => {
  const world = await started(2);
  await world.drain(world.allButBatches);
  await world.drop("small.jsonl", jsonl(sentencePairs(3)));
  await world.drain();
  expect(world.notifications.map(({ data }) => data.summary.summary_metrics.row_count)).toEqual([3, ROWS]);
});

test.for([TOPICS.batches, TOPICS.aggregations])(
  "a message that could not be published on %s is sent at the next wake-up",
  async (failing) => {
    const world = await started();
    const { queue } = world.runtime;
    const publish = queue.publish.bind(queue);
    queue.publish = (topic, message) =>
      topic === failing ? Promise.reject(new Error("no answer")) : publish(topic, message);
    // An outage is no failed try, however many wake-ups meet it.
    for (let wakes = 0; wakes < 8; wakes++) {
      await expect(world.drain()).rejects.toThrow("no answer");
      await sweepRuns(world.runtime);
    }
    queue.publish = publish;
    expect(await resultOf(world)).toEqual(expected);
  },
);
