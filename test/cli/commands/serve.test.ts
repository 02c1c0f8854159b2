import { execSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { type CleanUp, eventually, jsonl, workspace } from "../../support/workspace.ts";

const ROWS = jsonl([{ response: "the gate", reference: "the gate" }]);

test.concurrent("serve scores what was dropped while it was down and what is dropped later, once each", async ({
  expect,
  onTestFinished,
}) => {
  const { serve, write, awaitJson, read } = workspace({}, onTestFinished);
  write(".evalweir/inbox/early.jsonl", ROWS);
  const first = await serve();
  await awaitJson(".evalweir/results/early.jsonl/latest.json");
  first.child.kill("SIGTERM");
  expect((await first.ended).status).toBe(0);

  await serve();
  write(".evalweir/inbox/a/late.jsonl", ROWS);
  const { run } = await awaitJson(".evalweir/results/a/late.jsonl/latest.json");
  expect(JSON.parse(read(`.evalweir/results/a/late.jsonl/${run.id}/result.json`)).metrics_table).toHaveLength(
    1,
  );
  await expect
    .poll(
      () =>
        new Set(
          read(".evalweir/notifications.jsonl")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line).id),
        ).size,
    )
    .toBe(2);
});

test.concurrent("a file that is still being copied is not taken early", async ({ onTestFinished }) => {
  const { serve, path, awaitJson } = workspace({}, onTestFinished);
  await serve();
  const file = await open(path(".evalweir/inbox/slow.jsonl"), "w");
  await file.write(ROWS);
  await setTimeout(2000);
  await file.write(ROWS);
  await file.close();
  expect((await awaitJson(".evalweir/results/slow.jsonl/latest.json")).summary_metrics.row_count).toBe(2);
});

test("serve stops at once in mid-run, and the next one finishes that run", async () => {
  const { serve, write, awaitJson } = workspace({ EVALWEIR_BATCH_ROWS: "20" });
  const first = await serve();
  write(".evalweir/inbox/a.jsonl", ROWS.repeat(8000));
  const id = await eventually(() => /run started run="(\w+)"/.exec(first.output.stderr)?.[1]);
  await eventually(async () => (await (await fetch(`${first.url}/v1/runs/${id}`)).json()).run.progress > 0);
  first.child.kill("SIGTERM");
  expect(await first.ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining("run finished") });

  await serve();
  expect(await awaitJson(".evalweir/results/a.jsonl/latest.json")).toMatchObject({
    run: { id, status: "succeeded" },
    summary_metrics: { row_count: 8000 },
  });
});

/** A running `serve` whose inbox holds one evaluated file. */
async function servedInbox(cleanUp?: CleanUp) {
  const space = workspace({}, cleanUp);
  space.write(".evalweir/inbox/a/evalweir.yaml", "metrics: [exact_match]");
  space.write(".evalweir/inbox/a/old.jsonl", ROWS);
  const server = await space.serve();
  await space.awaitJson(".evalweir/results/a/old.jsonl/latest.json");
  const runs = () =>
    readdirSync(space.path(".evalweir/results/a/old.jsonl")).filter((name) => !name.includes("."));
  const shell = (command: string) => execSync(command, { cwd: space.path(".evalweir") });
  const logged = (text: string, times = 1) =>
    eventually(() => server.output.stderr.split(text).length > times);
  return { ...space, server, runs, shell, logged };
}

test.concurrent("chmod and a restore run nothing again; touch, other content or another spec does", async ({
  onTestFinished,
}) => {
  const { server, serve, runs, shell, awaitJson } = await servedInbox(onTestFinished);
  server.child.kill("SIGTERM");
  await server.ended;
  shell("chmod -R g+w inbox");
  const second = await serve();
  const ignored = (times: number) =>
    eventually(() => second.output.stderr.split("not changed").length > times);
  await ignored(1);
  shell("cp -a inbox/a copy && rm -r inbox/a");
  await setTimeout(500);
  shell("mv copy inbox/a");
  await ignored(2);
  expect(runs()).toHaveLength(1);

  const latest = (ready: (summary: any) => unknown) =>
    awaitJson(".evalweir/results/a/old.jsonl/latest.json", (summary) => Boolean(ready(summary)));
  const { run } = await latest(() => true);
  shell("touch inbox/a/old.jsonl");
  await latest((summary) => summary.run.id !== run.id);
  shell(
    "sed s/gate/gaze/ inbox/a/old.jsonl > new && touch -r inbox/a/old.jsonl new && mv new inbox/a/old.jsonl",
  );
  await latest((summary) => summary.summary_metrics["exact_match/mean"] === 0);
  shell(
    "cp -a inbox/a/old.jsonl same && echo 'metrics: [bleu]' > inbox/a/evalweir.yaml && mv same inbox/a/old.jsonl",
  );
  await latest((summary) => summary.statistics.bleu);
});

test.concurrent("links from the inbox to the home start no run, and other links do", async ({
  onTestFinished,
}) => {
  const { shell, write, logged, awaitJson, path } = await servedInbox(onTestFinished);
  write("elsewhere/b.jsonl", ROWS);
  shell(
    "ln -s .. inbox/home && ln -s ../results/a inbox/out && ln -s . inbox/self && ln -s ../../elsewhere inbox/data",
  );
  await logged("evalweir's own files", 3);
  await awaitJson(".evalweir/results/data/b.jsonl/latest.json");
  expect(readdirSync(path(".evalweir/results"))).toEqual(["a", "data"]);
});

test.runIf(process.platform === "linux")(
  "a name that is not UTF-8 is logged, and refused as a shard",
  async () => {
    const { path, logged, cli, serve, write } = await servedInbox();
    writeFileSync(Buffer.from(path(".evalweir/inbox/a/caf\xe9.jsonl"), "latin1"), ROWS);
    await logged("not UTF-8");
    write(".evalweir/inbox/a/_SUCCESS", "");
    await logged("_SUCCESS yet");
    const restarted = await serve();
    await eventually(() => restarted.output.stderr.includes("a/caf\uFFFD.jsonl"));
    for (const folder of [".evalweir/inbox/a", ".evalweir/inbox"])
      expect(await cli(["run", folder])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("not UTF-8"),
      });
  },
);

test.concurrent.for(["store.sqlite", ".lock"])(
  "serve answers while %s is held, and catches up after",
  async (file, { onTestFinished }) => {
    const { server, path, write, awaitJson } = await servedInbox(onTestFinished);
    using holder = new DatabaseSync(path(`.evalweir/${file}`), { timeout: 50_000 });
    holder.exec("BEGIN IMMEDIATE");
    write(".evalweir/inbox/a/new.jsonl", ROWS);
    for (let round = 0; round < 8; round++) {
      await setTimeout(200);
      const response = await fetch(`${server.url}/v1/runs`, { signal: AbortSignal.timeout(20_000) });
      expect((await response.json()).runs.length).toBeGreaterThan(0);
    }
    holder.exec("ROLLBACK");
    expect((await awaitJson(".evalweir/results/a/new.jsonl/latest.json")).run.status).toBe("succeeded");
  },
);
