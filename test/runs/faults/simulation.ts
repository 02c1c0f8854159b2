/** One seeded schedule of faults over the real stages, and what must hold after it. */
import assert from "node:assert/strict";
import { handlers as aggregator } from "../../../functions/aggregator.ts";
import { handlers as splitter } from "../../../functions/splitter.ts";
import { handlers as sweeper } from "../../../functions/sweeper.ts";
import { readJson } from "../../../shared/ports/bucket.ts";
import { MAX_FAILURES } from "../../../shared/runs/delivery.ts";
import { readBatch } from "../../../shared/runs/queue-messages.ts";
import type { Run } from "../../../shared/runs/run.ts";
import { scoreBatch } from "../../../shared/runs/scorer/score-batch.ts";
import { cancelRun, listRuns, RUNS } from "../../../shared/runs/store.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { comparable, sentencePairs } from "../../support/rows.ts";
import { type Faults, type Handlers, seededRandom, World } from "./world.ts";

const ROWS = 23;
const ROW_LIST = sentencePairs(ROWS);
const DATASETS = {
  "a.jsonl": ROW_LIST.map((row) => JSON.stringify(row)).join("\n"),
  "a.csv": [Object.keys(ROW_LIST[0]!), ...ROW_LIST.map(Object.values)].join("\n"),
};

const handlers: Handlers = {
  ...splitter,
  ...aggregator,
  ...sweeper,
  [TOPICS.batches](runtime, message) {
    const job = readBatch(message);
    return scoreBatch(runtime, job, {
      isolation: job.isolated ? { poisonous: new Map(), onRow() {} } : undefined,
    });
  },
};

interface Scenario {
  name: keyof typeof DATASETS;
  /** Adds a metric that answers differently at each try, as a judge may. */
  fickle: boolean;
  batchesInFlight: number;
  faults: Faults;
  cancelAt?: number;
}

async function play(scenario: Scenario, random: () => number, sabotage?: (world: World) => void) {
  const { name, fickle, batchesInFlight, faults, cancelAt } = scenario;
  let tries = 0;
  const settings = settingsOf(
    { EVALWEIR_BATCH_ROWS: "4" },
    { metrics: [{ name: "fickle", score: () => ++tries }] },
  );
  const world = new World({ random, handlers, settings, batchesInFlight, faults });
  sabotage?.(world);
  const { backend } = world;
  const progress = recordProgress(world);
  const metrics = ["bleu", "rouge_l", ...(fickle ? ["fickle"] : [])];
  await backend.bucket("inbox").write("evalweir.yaml", JSON.stringify({ metrics, slice_by: "group" }));
  await backend.bucket("inbox").write(name, DATASETS[name]);
  await world.send(TOPICS.uploads, { eventType: "OBJECT_FINALIZE", objectId: name });

  const runs = () => listRuns(backend.store, {}, 10);
  await world.runUntil(
    async () => (await runs()).every(({ phase }) => phase === "done"),
    async (step) => step === cancelAt && Promise.all((await runs()).map(({ id }) => cancelRun(backend, id))),
  );
  const [run, ...others] = await runs();
  assert.deepEqual(others, [], "one upload is one run");
  assert.deepEqual(
    progress,
    progress.toSorted((a, b) => a - b),
    "a run never moves back",
  );
  const read = (file: string) => readJson<any>(backend.bucket("results"), `${name}/${file}`);
  const result = await read(`${run!.id}/result.json`);
  const { metrics_table: _, ...summary } = result;
  assert.deepEqual(await read(`${run!.id}/summary.json`), summary, "the summary is the result's");
  assert.deepEqual(await read("latest.json"), summary, "latest.json is the summary");
  assert.ok(world.notifications.length > 0, "the end is announced");
  for (const { id, data } of world.notifications) {
    assert.deepEqual(
      [id, data.status],
      [world.notifications[0].id, result.run.status],
      "announcements agree",
    );
  }
  return { result, faultCounts: world.faultCounts };
}

/** How far the run had come at each write. Stages are so forgiving that a step back rarely shows in the result. */
function recordProgress({ backend: { store } }: World) {
  const phases = ["preparing", "scoring", "aggregating", "done"];
  const progress: number[] = [];
  const commit = store.commit.bind(store);
  store.commit = async (writes) => {
    const held = await commit(writes);
    const run = writes.find(({ collection }) => collection === RUNS)?.data as Run | undefined;
    if (held && run) progress.push(phases.indexOf(run.phase) * ROWS + run.nextBatch);
    return held;
  };
  return progress;
}

function assertEachRowCountsOnce({ run, metrics_table: table, statistics, summary_metrics }: any) {
  // A run that was stopped before its input was read, or whose result could not be joined, has no table.
  if (run.error && Object.keys(statistics).length === 0) return assert.deepEqual(table, []);
  assert.deepEqual(
    table.map(({ id }: any) => Number(id)),
    [...Array(ROWS).keys()],
    "each row is there once",
  );
  for (const [name, { scored, failed }] of Object.entries<any>(statistics)) {
    const scores = table.map((row: any) => row[`${name}/score`]).filter((score: unknown) => score !== null);
    assert.deepEqual([scored, failed], [scores.length, ROWS - scores.length], "the counts are the table's");
    const sum = scores.reduce((total: number, score: number) => total + score, 0);
    assert.ok(Math.abs(sum - scored * summary_metrics[`${name}/mean`]) < 1e-6, "the mean is the table's");
  }
}

const faultFree = new Map<string, unknown>();

export async function simulate(seed: number, sabotage?: (world: World) => void) {
  const random = seededRandom(seed);
  const pick = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)]!;
  const isMild = seed % 2 === 0;
  const scenario: Scenario = {
    name: pick("a.jsonl", "a.csv"),
    fickle: random() < 0.4,
    batchesInFlight: pick(1, 2, 4, 8),
    faults: isMild
      ? { rate: pick(0.005, 0.02, 0.1), budget: MAX_FAILURES - 1 }
      : { rate: pick(0.05, 0.15, 0.4), budget: pick(20, 100, 500) },
    cancelAt: !isMild && random() < 0.15 ? Math.floor(random() * 200) : undefined,
  };
  if (!faultFree.has(scenario.name)) {
    const calm = { ...scenario, fickle: false, faults: { rate: 0, budget: 0 }, cancelAt: undefined };
    faultFree.set(scenario.name, comparable((await play(calm, seededRandom(0))).result));
  }

  const { result, faultCounts } = await play(scenario, random, sabotage);
  const ending = result.run.error?.code ?? result.run.status;
  assert.ok(
    (isMild ? ["succeeded"] : ["succeeded", "stalled", "cancelled"]).includes(ending),
    `ended as ${ending}`,
  );
  assertEachRowCountsOnce(result);
  if (ending === "succeeded" && !scenario.fickle)
    assert.deepEqual(comparable(result), faultFree.get(scenario.name));
  return { ending: ending as string, faultCounts };
}
