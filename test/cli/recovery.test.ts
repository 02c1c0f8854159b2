import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../fakes/model-server.ts";
import { comparable, sentencePairs } from "../support/rows.ts";
import { eventually, jsonl, workspace } from "../support/workspace.ts";

const ROWS = 100;
const ANSWERED = 80;
const JUDGED = [
  "run",
  "a.jsonl",
  "--metrics",
  "fluency,bleu",
  "--set",
  "judge.samples=1",
  "--set",
  "judge.rpm=60000",
];

/** A judge that answers 80 calls and leaves the rest in flight, until it is released. */
async function stuckAt80() {
  const state = { released: false, answered: 0 };
  const server = await startModelServer({
    reply({ prompt }) {
      if (!state.released && state.answered >= ANSWERED) return { hang: true };
      state.answered++;
      return JSON.stringify({ explanation: "Fine.", score: 1 + (prompt.length % 5) });
    },
  });
  onTestFinished(() => server.close());
  const space = workspace(server.env);
  space.write("a.jsonl", jsonl(sentencePairs(ROWS).map((row) => ({ ...row, prompt: `Question ${row.id}` }))));
  const first = space.start(JUDGED);
  await eventually(() => server.calls.length === ROWS);
  const [id] = readdirSync(space.path(".evalweir/work/runs"));
  return { ...space, server, state, first, id: id! };
}

test.each(["SIGKILL", "SIGINT"] as const)(
  "after %s the same command pays only for calls that were in flight",
  async (signal) => {
    const { first, state, evaluate, cli, id } = await stuckAt80();
    first.child.kill(signal);
    await first.ended;
    expect((await cli(["runs"])).stdout).toContain("interrupted");

    state.released = true;
    const resumed = await evaluate(JUDGED.slice(1));
    expect(resumed.summary.run).toMatchObject({ id, status: "succeeded" });
    expect(state.answered).toBe(ROWS);
    const unbroken = await evaluate([...JUDGED.slice(1), "--home", "other"]);
    expect(comparable(resumed.result)).toEqual(comparable(unbroken.result));
  },
);

test("Ctrl-C, however often, does not slow a judge to one row at a time", async () => {
  const { first, start, server } = await stuckAt80();
  let current = first;
  for (let resumes = 1; resumes <= 2; resumes++) {
    current.child.kill("SIGINT");
    await current.ended;
    current = start(JUDGED);
    await expect
      .poll(() => server.calls.length, { timeout: 20_000 })
      .toBe(ROWS + resumes * (ROWS - ANSWERED));
  }
});

test("a changed dataset is a new run, not the interrupted one", async () => {
  const { first, state, evaluate, write, read, id } = await stuckAt80();
  first.child.kill("SIGKILL");
  await first.ended;
  state.released = true;
  write("a.jsonl", read("a.jsonl").replace("Question 1", "Question X"));
  expect((await evaluate(JUDGED.slice(1))).summary.run.id).not.toBe(id);
});

test("another process cancels a run, which keeps its scores, and retry pays for the rest", async () => {
  const { first, state, cli, id } = await stuckAt80();
  const cancelled = JSON.parse((await cli(["cancel", id, "--json"])).stdout);
  expect(cancelled.run.status).toBe("cancelled");
  expect(cancelled.statistics.fluency).toMatchObject({
    scored: ANSWERED,
    failures: { not_run: ROWS - ANSWERED },
  });
  expect((await first.ended).status).toBe(3);

  state.released = true;
  const retried = await cli(["retry", id, "--json"]);
  expect(JSON.parse(retried.stdout).run).toMatchObject({ status: "succeeded", attempt: 2 });
  expect(state.answered).toBe(ROWS);
});

test("two processes that run one command in one home both get the whole result", async () => {
  const { evaluate, write } = workspace({ EVALWEIR_BATCH_ROWS: "100" });
  const file = write("a.jsonl", jsonl(sentencePairs(10_000)));
  const [one, other] = await Promise.all([evaluate([file]), evaluate([file])]);
  expect(one.result.metrics_table).toHaveLength(10_000);
  expect(comparable(other.result)).toEqual(comparable(one.result));
});

test("a row that grows an array or buffers without end, or lets an error escape, fails alone", async () => {
  const { evaluate, write } = workspace({ EVALWEIR_METRIC_MEGABYTES: "200" });
  const settings = write(
    "settings.mjs",
    `export const metrics = { fragile({ id }) {
       for (const hoard = []; id === 1; ) hoard.push(0.5);
       for (const hoard = []; id === 2; ) hoard.push(Buffer.alloc(1e6, 1));
       if (id === 3) Promise.reject(new Error("stray"));
       if (id === 4) process.exit(1);
       return id;
     } };`,
  );
  const dataset = write("a.jsonl", jsonl(sentencePairs(6)));
  const { result } = await evaluate([dataset, "--metrics", "fragile", "--settings", settings]);
  expect(result.metrics_table.map((row: any) => row["fragile/score"])).toEqual([
    0,
    null,
    null,
    null,
    null,
    5,
  ]);
  expect(result.statistics.fragile.failures).toEqual({ poisonous_row: 4 });
  expect(result.metrics_table[2]["fragile/reason"]).toContain("EVALWEIR_METRIC_MEGABYTES");
});

test("a row that hangs its scorer or exhausts its memory fails alone", async () => {
  const { evaluate, write } = workspace({ EVALWEIR_ROW_SECONDS: "2", EVALWEIR_METRIC_MEGABYTES: "200" });
  const settings = write(
    "settings.mjs",
    `export const metrics = { fragile({ id }) {
       while (id === 1);
       for (const hoard = []; id === 3; ) hoard.push(new Array(1e6).fill(id));
       return id;
     } };`,
  );
  const { result, status } = await evaluate([
    write("a.jsonl", jsonl(sentencePairs(5))),
    "--metrics",
    "fragile",
    "--settings",
    settings,
  ]);
  expect(result.metrics_table.map((row: any) => row["fragile/score"])).toEqual([0, null, 2, null, 4]);
  expect(result.statistics.fragile.failures).toEqual({ poisonous_row: 2 });
  expect(status).toBe(3);
});
