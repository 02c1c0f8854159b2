import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { jsonl, workspace } from "../support/workspace.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

const EXAMPLE = join(import.meta.dirname, "../../examples/monitoring");
let cloud: Deployment;
// These tests call the sweeper themselves, so a short retention can be kept.
const env = { EVALWEIR_SWEEP_SECONDS: "1" };
beforeAll(async () => void (cloud = await startDeployment({ pump: 32, env })));
afterAll(() => cloud.stop());

const viewOnce = (
  name: string,
  ready: (view: any) => unknown,
  beforeEach = async (): Promise<unknown> => {},
) =>
  cloud.until(async () => {
    await beforeEach();
    await setTimeout(300);
    const view: any = await (await fetch(`${cloud.api}/v1/monitors/${name}`)).json();
    return ready(view) && view;
  });

const rowsOf = async (name: string, query: string): Promise<any> =>
  (await fetch(`${cloud.api}/v1/monitors/${name}/rows?${query}`)).json();

test("drifting events on the topic lead to an alert on the notifications topic and in the log", async () => {
  await cloud.upload("monitors/support-bot/evalweir.yaml", readFileSync(join(EXAMPLE, "evalweir.yaml")));
  await promisify(execFile)(process.execPath, [join(EXAMPLE, "app.ts")], { env: cloud.env });

  const alert = await cloud.until(() =>
    cloud.notifications.find(({ type }) => type === "evalweir.alert.opened"),
  );
  expect(alert.attributes).toMatchObject({ monitor: "support-bot", kind: "drift", metric: "well_formed" });
  const view = await viewOnce("support-bot", ({ events }) => events.scored >= 400);
  expect(view).toMatchObject({
    events: { scored: 400, failed: 0 },
    alerts: [{ id: alert.data.id, state: "open" }],
  });
  const logged = cloud.instance("splitter").output.find((line) => line.includes("alert opened"));
  expect(JSON.parse(logged!)).toMatchObject({
    severity: "ERROR",
    message: "alert opened",
    monitor: "support-bot",
  });
});

test("events count once by either way in, and the sweep erases their text though the spec is deleted", async () => {
  const spec = "monitors/private/evalweir.yaml";
  await cloud.upload(
    spec,
    "metrics: [exact_match]\nslice_by: [response]\nmonitor: { window: 1s, retention: 30s }",
  );
  const timestamp = Date.now();
  const body = jsonl(
    Array.from({ length: 500 }, (_, id) => ({ id, timestamp, response: "zebrasecret", reference: "x" })),
  );
  await cloud.pubsub
    .topic(TOPICS.events)
    .publishMessage({ data: Buffer.from(body), attributes: { monitor: "private" } });
  expect((await fetch(`${cloud.api}/v1/monitors/private/events`, { method: "POST", body })).status).toBe(202);
  await viewOnce("private", ({ events }) => events.scored === 500 && events.duplicates === 500);
  const { windows } = await viewOnce("private", (view) => view.windows[0].output, cloud.sweep);
  expect(JSON.parse(await cloud.readText(`${windows[0].output}/result.json`)).metrics_table).toHaveLength(
    500,
  );

  expect(await rowsOf("private", "search=zebrasecret&sort=-id&page_size=2")).toMatchObject({
    rows: [{ id: 499 }, { id: 498 }],
    total: 500,
  });

  await cloud.buckets.datasets.file(spec).delete();
  await viewOnce("private", (view) => view.status === "deleted" && view.windows[0].erased, cloud.sweep);
  await expect.poll(everythingStored, { timeout: 30_000, interval: 1000 }).not.toContain("zebrasecret");
  expect(await rowsOf("private", "search=zebrasecret")).toMatchObject({ rows: [], total: 0 });
});

async function everythingStored() {
  await cloud.sweep();
  const texts = [];
  for (const collection of await cloud.firestore.listCollections()) {
    texts.push(...(await collection.get()).docs.map((document) => JSON.stringify(document.data())));
  }
  for (const bucket of [cloud.buckets.results, cloud.buckets.work]) {
    for (const file of (await bucket.getFiles())[0]) texts.push(String((await file.download())[0]));
  }
  return texts.join();
}

test("the script that runs before a destroy erases text that is not yet due, and keeps its figures", async () => {
  await cloud.upload("monitors/last/evalweir.yaml", "metrics: [exact_match]");
  const body = JSON.stringify({ response: "heronsecret", reference: "x" });
  await cloud.pubsub
    .topic(TOPICS.events)
    .publishMessage({ data: Buffer.from(body), attributes: { monitor: "last" } });
  await viewOnce("last", ({ events }) => events?.scored === 1);
  const open = await rowsOf("last", `where=exact_match=0&until=${new Date(Date.now() + 1000).toISOString()}`);
  expect(open.rows).toMatchObject([{ response: "heronsecret" }]);

  const { path, folder } = workspace();
  const script = (name: string, ...args: string[]) =>
    promisify(execFile)(process.execPath, [join(import.meta.dirname, "../../scripts", name), ...args], {
      env: { ...cloud.env, EVALWEIR_DATABASE: "(default)", EVALWEIR_HOME: folder },
    });
  await script("build-artifact.ts", path("artifact.zip"));
  expect((await script("erase-monitors.ts", cloud.projectId, path("artifact.zip"))).stderr).toBe("");
  const [files] = await cloud.buckets.results.getFiles({ prefix: "monitors/last/" });
  const texts = await Promise.all(files.map(async (file) => String(await file.download())));
  expect(texts.join()).not.toContain("heronsecret");
  expect(JSON.parse(texts.at(-1)!)).toMatchObject({
    summary_metrics: { row_count: 1 },
    window: { erased: true },
  });
});
