import { open } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { eventually, jsonl, workspace } from "../../support/workspace.ts";

const ROWS = jsonl([{ response: "the gate", reference: "the gate" }]);

test("serve scores what was dropped while it was down and what is dropped later, once each", async () => {
  const { serve, write, awaitJson, read } = workspace();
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

test("a file that is still being copied is not taken early", async () => {
  const { serve, path, awaitJson } = workspace();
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
  write(".evalweir/inbox/a.jsonl", ROWS.repeat(20_000));
  const id = await eventually(() => /run started run="(\w+)"/.exec(first.output.stderr)?.[1]);
  await eventually(async () => (await (await fetch(`${first.url}/v1/runs/${id}`)).json()).run.progress > 0);
  first.child.kill("SIGTERM");
  expect(await first.ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining("run finished") });

  await serve();
  expect(await awaitJson(".evalweir/results/a.jsonl/latest.json")).toMatchObject({
    run: { id, status: "succeeded" },
    summary_metrics: { row_count: 20_000 },
  });
});
