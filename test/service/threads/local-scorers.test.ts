import { expect, test } from "vitest";
import { readBatch } from "../../../shared/runs/queue-messages.ts";
import { scoreBatch } from "../../../shared/runs/scorer/score-batch.ts";
import { localProfile } from "../../../shared/scoring/runtime.ts";
import { LocalScorers } from "../../../shared/service/threads/local-scorers.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { MINUTE } from "../../../shared/util/clock.ts";
import { stages } from "../../support/stages.ts";

/** The one batch of a run whose custom metric answers only when it is told to. */
async function slowBatch() {
  const answer = Promise.withResolvers<number>();
  const state = { calls: 0 };
  const slow = { name: "slow", score: () => (state.calls++, answer.promise) };
  const world = stages({ settings: settingsOf({}, { metrics: [slow] }) });
  await world.drop("evalweir.yaml", "metrics: [slow]");
  await world.drop("a.jsonl", '{"response":"a"}');
  const wake = [world.waiting.splice(0)];
  await world.drain(() => wake.pop() ?? []);
  return { ...world, answer, state, job: readBatch(world.waiting.pop()!.message) };
}

test("a slow custom metric may take its time, and is not begun again meanwhile", async () => {
  const { runtime, job, answer, state, drain, latest } = await slowBatch();
  const scorers = new LocalScorers({ ...runtime, profile: localProfile("unused", 1) });
  const first = scorers.score(job, {});
  await runtime.clock.advance(13 * MINUTE);
  const again = scorers.score(job, {});
  answer.resolve(1);
  await Promise.all([first, again]);
  await drain();
  expect([state.calls, (await latest("a.jsonl")).run.status]).toEqual([1, "succeeded"]);
});

test("where a delivery has a deadline, the log says what to change", async () => {
  const { runtime, job } = await slowBatch();
  await Promise.all([scoreBatch(runtime, job), runtime.clock.advance(9 * MINUTE)]);
  expect(JSON.stringify(runtime.logs)).toContain("lower EVALWEIR_BATCH_ROWS");
});
