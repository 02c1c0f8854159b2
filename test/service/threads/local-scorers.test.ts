import { expect, test } from "vitest";
import { readBatch } from "../../../shared/runs/queue-messages.ts";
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

test("where a delivery has a deadline, each one scores only the rows that are left", async () => {
  const scored: number[] = [];
  async function score({ id }: any) {
    await world.runtime.clock.sleep(MINUTE);
    return (scored.push(id), id);
  }
  const slow = { name: "slow", score, concurrency: 1 };
  const world = stages({ settings: settingsOf({}, { metrics: [slow] }) });
  const ids = [...Array(60).keys()];
  await world.drop("evalweir.yaml", "metrics: [slow]");
  await world.drop("a.jsonl", ids.map((id) => JSON.stringify({ id })).join("\n"));
  await world.runtime.clock.run(world.drain());
  const { run, metrics_table } = await world.latest("a.jsonl");
  expect([run.status, metrics_table.map((row: any) => row["slow/score"])]).toEqual(["succeeded", ids]);
  // Each of about eight deliveries interrupts one row.
  expect(scored.length).toBeLessThan(70);
});
