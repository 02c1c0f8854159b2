import { expect, test } from "vitest";
import { handlers as aggregator } from "../../../functions/aggregator.ts";
import { handlers as splitter } from "../../../functions/splitter.ts";
import { handlers as sweeper } from "../../../functions/sweeper.ts";
import { readJson } from "../../../shared/ports/bucket.ts";
import { MAX_FAILURES } from "../../../shared/runs/delivery.ts";
import { readBatch } from "../../../shared/runs/queue-messages.ts";
import { scoreBatch } from "../../../shared/runs/scorer/score-batch.ts";
import { listRuns } from "../../../shared/runs/store.ts";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { comparable } from "../../support/rows.ts";
import { jsonl } from "../../support/workspace.ts";
import { type Handlers, seededRandom, World } from "./world.ts";

const handlers: Handlers = {
  ...splitter,
  ...aggregator,
  ...sweeper,
  [TOPICS.batches]: (runtime, message) => scoreBatch(runtime, readBatch(message)),
};
const ROWS = Array.from({ length: 400 }, (_, id) => ({ id, response: id % 2, reference: 1 }));

const models = { right: () => "1", half: ({ id }: any) => String(id % 2) };

async function play(spec: object, file: string, seed: number, rate: number) {
  const world = new World({
    random: seededRandom(seed),
    handlers,
    settings: settingsOf({ EVALWEIR_BATCH_ROWS: "40" }, { models }),
    batchesInFlight: 2,
    faults: { rate, budget: MAX_FAILURES - 1 },
  });
  const { backend } = world;
  await backend.bucket("inbox").write("evalweir.yaml", JSON.stringify({ metrics: ["exact_match"], ...spec }));
  await backend
    .bucket("inbox")
    .write("a.jsonl", jsonl("matrix" in spec ? ROWS.map(({ response: _, ...row }) => row) : ROWS));
  await world.send(TOPICS.uploads, { eventType: "OBJECT_FINALIZE", objectId: "a.jsonl" });
  const runs = () => listRuns(backend.store, {}, 9);
  await world.runUntil(
    async () => (await runs()).every(({ phase }) => phase === "done"),
    async () => {},
  );
  const all = await runs();
  const { id } = all.find(({ origin }) => !origin.matrix)!;
  expect(new Set(world.notifications.map((event) => event.id))).toEqual(new Set([`run-${id}`]));
  return {
    runs: all.length,
    result: await readJson<any>(backend.bucket("results"), `a.jsonl/${id}/${file}`),
  };
}

test("a sample that grows under faults ends with the fault-free result", async () => {
  const resultOf = async (seed: number, rate: number) =>
    (await play({ sample: { within: 0.07 } }, "result.json", seed, rate)).result;
  const calm = await resultOf(0, 0);
  expect(calm.run.sample).toEqual({ rows: 225, of: 400 });
  for (let seed = 1; seed <= 30; seed++)
    expect(comparable(await resultOf(seed, 0.02))).toEqual(comparable(calm));
});

test("a sampled matrix under faults makes each variant once, and the fault-free choice", async () => {
  const spec = {
    matrix: { model: ["custom:half", "custom:right"] },
    sample: 20,
  };
  const outcomeOf = async (seed: number, rate: number) => {
    const { runs, result } = await play(spec, "matrix.json", seed, rate);
    return [runs, result.choice.text, result.runs.map((run: any) => run.summary_metrics)];
  };
  const calm = await outcomeOf(0, 0);
  expect(calm.slice(0, 2)).toEqual([3, expect.stringContaining('Ship "custom:right"')]);
  for (let seed = 1; seed <= 8; seed++) expect(await outcomeOf(seed, 0.02)).toEqual(calm);
});
