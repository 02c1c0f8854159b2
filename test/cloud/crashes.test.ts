import { expect, test } from "vitest";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { comparable, sentencePairs } from "../support/rows.ts";
import { jsonl, workspace } from "../support/workspace.ts";
import { startDeployment } from "./deployment.ts";

const BATCHES = { EVALWEIR_BATCH_ROWS: "250" };

test("scorers that are killed in mid-run lose no row and count none twice", async () => {
  await using cloud = await startDeployment({ scorers: 2, env: BATCHES });
  const dataset = jsonl(sentencePairs(20_000));
  const committed = (scorer: number) =>
    cloud.instance("scorer", scorer).logs.filter(({ message }) => message === "batch committed").length;
  await cloud.upload("a.jsonl", dataset);
  for (const scorer of [0, 1]) {
    await cloud.until(() => committed(scorer) >= 2);
    expect(cloud.notifications).toEqual([]);
    await cloud.instance("scorer", scorer).restart();
  }

  const result = JSON.parse(await cloud.readText((await cloud.endOf("a.jsonl")).data.result_uri));
  const { write, evaluate } = workspace(BATCHES);
  expect(comparable(result)).toEqual(comparable((await evaluate([write("a.jsonl", dataset)])).result));
});

test("a row that kills every scorer goes through the dead letters, and fails alone", async () => {
  const { write, path } = workspace();
  const settings = write(
    "settings.mjs",
    `import { existsSync, writeFileSync } from "node:fs";
     const killed = ${JSON.stringify(path("killed"))};
     export const metrics = { fragile({ id }) {
       if (id === 1 && !existsSync(killed)) {
         writeFileSync(killed, "");
         // The metric has a process of its own, whose parent is the scorer.
         process.kill(process.ppid, "SIGKILL");
       }
       while (id === 1);
       return id;
     } };`,
  );
  await using cloud = await startDeployment({
    env: { EVALWEIR_SETTINGS: path(settings), EVALWEIR_ROW_SECONDS: "3" },
  });
  await cloud.upload("evalweir.yaml", "metrics: [fragile]");
  await cloud.upload("a.jsonl", jsonl(sentencePairs(3)));
  const deadLetters = () => cloud.instance("sweeper").logs.filter(({ message }) => message === "dead letter");
  await cloud.until(() => deadLetters().length >= 2);
  await cloud.instance("scorer").restart();

  const result = JSON.parse(await cloud.readText((await cloud.endOf("a.jsonl")).data.result_uri));
  expect(result.metrics_table.map((row: any) => row["fragile/score"])).toEqual([0, null, 2]);
  expect(result.statistics.fragile.failures).toEqual({ poisonous_row: 1 });
});

test("an instance keeps no message that it has answered, so a busy one does not run out of memory", async () => {
  await using cloud = await startDeployment({ env: { NODE_OPTIONS: "--max-old-space-size=128" } });
  const attributes = { eventType: "OBJECT_FINALIZE", objectId: "absent.jsonl" };
  const body = JSON.stringify({ message: { attributes, data: "A".repeat(4_000_000) } });
  const push = { method: "POST", headers: { "content-type": "application/json" }, body };
  for (let sent = 0; sent < 60; sent++) {
    expect((await fetch(`${cloud.instance("splitter").url}/${TOPICS.uploads}`, push)).status).toBe(204);
  }
});
