import { mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { deleteRuns, EvalTask } from "../../shared/library/index.ts";
import { handleUpload, uploadRunId } from "../../shared/runs/triggers/upload.ts";
import { Evaluations, useLocal } from "../../shared/service/evaluations.ts";
import { isRepeat } from "../../shared/service/inbox/repeats.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { DAY } from "../../shared/util/clock.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { stages } from "../support/stages.ts";
import { filesWith, jsonl, workspace } from "../support/workspace.ts";

const SECRET = "heron-7731";
const rowsWith = (text: string) =>
  Array.from({ length: 30 }, (_, id) => ({ id, prompt: `${text} ${id}`, reference: text, topic: text }));
const PLAIN = [{ response: "a", reference: "a" }];
const SPEC = { metrics: ["exact_match"] };

async function evaluate(evaluations: Evaluations, request: object) {
  const { id } = await evaluations.request(Buffer.from(JSON.stringify(request)));
  return evaluations.wait(id);
}

test("no byte of a deleted run's text is left in an open home, and other runs keep their cached replies", async () => {
  const model = await startModelServer({ reply: ({ prompt }) => `you said ${prompt}` });
  onTestFinished(() => model.close());
  const home = workspace().path("home");
  await useLocal(settingsOf({ ...model.env, EVALWEIR_HOME: home }), async (evaluations) => {
    const spec = {
      model: "openai:small",
      metrics: ["classification"],
      slice_by: ["topic"],
      outputs: ["csv"],
    };
    await evaluate(evaluations, { rows: rowsWith("otter"), spec });
    const matrix = { prompt_template: ["A {prompt}", "B {prompt}"] };
    const runs = [
      await evaluate(evaluations, { rows: rowsWith(SECRET), spec }),
      await evaluate(evaluations, { rows: [...rowsWith(`${SECRET}!`), { reference: "no prompt" }], spec }),
      await evaluate(evaluations, { rows: rowsWith(SECRET), spec: { ...spec, matrix } }),
    ];
    const page = await createApp(evaluations.runtime).request(`/v1/runs/${runs[0]!.id}/rows?sort=topic`);
    expect(await page.text()).toContain(SECRET);
    expect(filesWith(SECRET, home)).toEqual(
      expect.arrayContaining(["store.sqlite-wal", "input.jsonl", "result.csv", "notifications.jsonl"]),
    );

    const variant = runs[2]!.variants![0]!.id;
    await expect(evaluations.delete({ ids: [variant] })).rejects.toThrow("is a variant");
    expect(await evaluations.delete({ ids: runs.map(({ id }) => id) })).toHaveLength(5);
    expect(filesWith(SECRET, home)).toEqual([]);
    const notifications = readFileSync(join(home, "notifications.jsonl"), "utf8").trim().split("\n");
    expect(notifications.map((line) => JSON.parse(line).type.split(".")[2])).toEqual([
      "finished",
      ...Array(3).fill("deleted"),
    ]);
    expect(await evaluations.runtime.store.query("model-cache", { limit: 999 })).toHaveLength(30);
  });
});

test("the library deletes its copy of the rows, and not what a link leads to", async () => {
  const { path, write, read } = workspace();
  const home = path("home");
  const dataset = [{ response: SECRET, reference: SECRET }, { response: SECRET }];
  const result = await new EvalTask({ dataset, metrics: ["exact_match"] }).evaluate({ home });
  write("mine/notes.txt", "mine");
  symlinkSync(path("mine"), join(result.run.output, "link"));
  expect(await deleteRuns({ olderThan: "1d" }, { home })).toEqual([]);
  expect(await deleteRuns(result, { home })).toEqual([result.run.id]);
  expect([filesWith(SECRET, home), read("mine/notes.txt")]).toEqual([[], "mine"]);
});

test("a dropped file stays, and runs again only when it is touched", async () => {
  const { path, write } = workspace();
  mkdirSync(path("home"));
  const file = path(write("home/inbox/a.jsonl", jsonl(PLAIN)));
  await useLocal(settingsOf({ EVALWEIR_HOME: path("home") }), async (evaluations) => {
    const { runtime } = evaluations;
    async function announce() {
      if (!(await isRepeat(runtime, "a.jsonl"))) await handleUpload(runtime, "a.jsonl");
      return (await evaluations.list({}, 9)).runs.length;
    }
    await announce();
    const { id } = await evaluations.wait(uploadRunId((await runtime.bucket("inbox").stat("a.jsonl"))!, 1));
    await evaluations.delete({ ids: [id] });
    expect([await announce(), readdirSync(path("home/results"))]).toEqual([0, []]);
    chmodSync(file, 0o600);
    expect(await announce()).toBe(0);
    utimesSync(file, 1e9, 1e9);
    expect(await announce()).toBe(1);
  });
});

test("latest.json falls back to the newest run that is left", async () => {
  const { runtime, drop, drain, latest } = stages();
  const ids: string[] = [];
  for (let upload = 0; upload < 3; upload++) {
    await runtime.clock.advance(DAY);
    await drop("a.jsonl", jsonl(PLAIN)).then(() => drain());
    ids.push((await latest("a.jsonl")).run.id);
  }
  await new Evaluations(runtime).delete({ ids: [ids[2]!] });
  expect((await latest("a.jsonl")).run.id).toBe(ids[1]);
});

test("an age spares recent and unfinished runs, and those that a recent retry builds on", async () => {
  const { runtime, drain } = stages();
  const evaluations = new Evaluations(runtime);
  const start = async (rows: object[]) =>
    (await evaluations.request(Buffer.from(JSON.stringify({ rows, spec: SPEC })))).id;
  const [old, retried] = [await start(PLAIN), await start([...PLAIN, { response: "a" }])];
  await drain();
  await runtime.clock.advance(10 * DAY);
  const retry = (await evaluations.retry(retried, (spec) => spec)).id;
  await drain();
  const unfinished = await start(PLAIN);
  await expect(evaluations.delete({ ids: [old, unfinished] })).rejects.toThrow("cancel it first");
  await expect(evaluations.delete({ ids: [retried] })).rejects.toThrow(`retried as ${retry}`);
  for (const bad of [{}, { olderThan: "" }, { olderThan: "90" }, { olderThan: "1d", ids: [old] }])
    await expect(evaluations.delete(bad)).rejects.toMatchObject({ code: "usage" });
  expect(await evaluations.delete({ olderThan: "5d", dryRun: true })).toEqual([old]);
  expect(await evaluations.delete({ olderThan: "5d" })).toEqual([old]);
  await runtime.clock.advance(10 * DAY);
  expect(await evaluations.delete({ olderThan: "5d" })).toEqual([retry, retried]);
});

test("POST waits for the end or its time, and DELETE is refused to other sites", async () => {
  const { runtime, drain } = stages();
  const app = createApp(runtime);
  const body = JSON.stringify({ rows: PLAIN, spec: SPEC, request_id: "r" });
  const post = async (wait: string) =>
    (await app.request(`/v1/runs?wait=${wait}`, { method: "POST", body })).json() as Promise<any>;
  expect((await post("soon")).error.message).toContain("wait");
  const { run } = await post("0.01");
  expect(run.status).toBe("queued");
  const waiting = post("30");
  await drain();
  expect((await waiting).run.status).toBe("succeeded");

  const remove = (headers = {}) => app.request(`/v1/runs/${run.id}`, { method: "DELETE", headers });
  expect((await remove({ "sec-fetch-site": "cross-site" })).status).toBe(403);
  expect(await (await remove()).json()).toEqual({ deleted: [run.id] });
  expect((await remove()).status).toBe(404);
});
