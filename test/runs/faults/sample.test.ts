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
const ROWS = jsonl(Array.from({ length: 400 }, (_, id) => ({ id, response: id % 2, reference: 1 })));

async function play(seed: number, rate: number) {
  const world = new World({
    random: seededRandom(seed),
    handlers,
    settings: settingsOf({ EVALWEIR_BATCH_ROWS: "40" }),
    batchesInFlight: 2,
    faults: { rate, budget: MAX_FAILURES - 1 },
  });
  const { backend } = world;
  await backend.bucket("inbox").write("evalweir.yaml", "metrics: [exact_match]\nsample: { within: 0.07 }");
  await backend.bucket("inbox").write("a.jsonl", ROWS);
  await world.send(TOPICS.uploads, { eventType: "OBJECT_FINALIZE", objectId: "a.jsonl" });
  const runs = () => listRuns(backend.store, {}, 1);
  await world.runUntil(
    async () => (await runs()).every(({ phase }) => phase === "done"),
    async () => {},
  );
  return readJson<any>(backend.bucket("results"), `a.jsonl/${(await runs())[0]!.id}/result.json`);
}

test("a sample that grows under faults ends with the fault-free result", async () => {
  const calm = await play(0, 0);
  expect(calm.run.sample).toEqual({ rows: 225, of: 400 });
  for (let seed = 1; seed <= 30; seed++) expect(comparable(await play(seed, 0.02))).toEqual(comparable(calm));
});
