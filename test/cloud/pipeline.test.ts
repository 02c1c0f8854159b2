/** The functions on the emulators, driven with Google's clients, beside the embedded backend. */
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MAX_BODY_BYTES } from "../../shared/http/guards.ts";
import { type ModelServer, startModelServer } from "../fakes/model-server.ts";
import { comparable, sentencePairs } from "../support/rows.ts";
import { jsonl, workspace } from "../support/workspace.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

const LAKE = "readable-lake";
const STEP = join(import.meta.dirname, "../../examples/pipeline-step/evaluate.ts");
const ROWS = [
  { response: "the gate", reference: "the gate" },
  { response: "the weir", reference: "a lock" },
];

let judge: ModelServer;
let cloud: Deployment;

beforeAll(async () => {
  judge = await startModelServer({
    reply({ prompt }) {
      const n = Number(/answer (\d+)/.exec(prompt)![1]);
      return n === 7 ? { blocked: true } : JSON.stringify({ explanation: `Row ${n}.`, score: 1 + (n % 5) });
    },
  });
  cloud = await startDeployment({
    env: { ...judge.env, EVALWEIR_WINDOW: "2", EVALWEIR_READABLE_BUCKETS: LAKE },
  });
  const [lake] = await cloud.storage.createBucket(LAKE);
  await lake.file("answers.jsonl").save(jsonl(ROWS), { resumable: false });
  await lake.file("evalweir.yaml").save("metrics: [exact_match]", { resumable: false });
});

afterAll(() => Promise.all([cloud?.stop(), judge?.close()]));

test("the api function pages and downloads a large run's rows, and stores its index beside it", async () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, response: `é${id % 4}`, reference: "é0" }));
  await cloud.upload("paged.evalweir.yaml", "metrics: [exact_match]");
  await cloud.upload("paged.jsonl", jsonl(rows));
  const { id, output } = (await cloud.endOf("paged.jsonl")).data.summary.run;
  const get = (path: string) => fetch(`${cloud.api}/v1/runs/${id}/${path}`);
  expect(await (await get("rows?where=exact_match=1&sort=-id&page_size=2")).json()).toMatchObject({
    rows: [rows[19_996], rows[19_992]],
    total: 5000,
  });
  expect(await (await get("export?search=É3&inputs_only=true")).text()).toBe(
    jsonl(rows.filter(({ response }) => response === "é3")),
  );
  const [index] = await cloud.buckets.results.getFiles({
    prefix: `${new URL(output).pathname.slice(1)}/index/`,
  });
  expect(index.length).toBeGreaterThan(0);
});

test("the api function stores labels that arrive at once", async () => {
  const rows = Array.from({ length: 8 }, (_, id) => ({ id, response: `${id % 4}`, reference: "0" }));
  await cloud.upload("labelled.evalweir.yaml", "metrics: [exact_match]");
  await cloud.upload("labelled.jsonl", jsonl(rows));
  const { id } = (await cloud.endOf("labelled.jsonl")).data.summary.run;
  const label = (position: number) =>
    fetch(`${cloud.api}/v1/runs/${id}/labels`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ metric: "exact_match", labels: [{ position, label: 1 }] }),
    });
  await Promise.all([0, 1, 2, 3].map(label));
  expect(await (await fetch(`${cloud.api}/v1/runs/${id}/labels?metric=exact_match`)).json()).toMatchObject({
    calibration: { rows: { labelled: 4 }, agreement: { accuracy: 0.25 } },
  });
});

describe("an uploaded file gives the embedded backend's result", () => {
  /** Uploads a dataset with its spec, and then runs the same two files on this machine. */
  async function onBoth(name: string, content: string, spec: string) {
    const specName = name.replace(/\w+$/, "evalweir.yaml");
    await cloud.upload(specName, spec);
    await cloud.upload(name, content);
    const event = await cloud.endOf(name);
    const result = JSON.parse(await cloud.readText(event.data.result_uri));
    const { write, evaluate } = workspace(judge.env);
    write(specName, spec);
    const local = (await evaluate([write(name, content)])).result;
    expect(comparable(result)).toEqual(comparable(local));
    return { event, result, local };
  }

  test("a sample that grows in rounds", async () => {
    const rows = Array.from({ length: 400 }, (_, id) => ({ id, response: id % 2, reference: 1 }));
    const { event } = await onBoth(
      "sampled.jsonl",
      jsonl(rows),
      "metrics: [exact_match]\nsample: { within: 0.07 }",
    );
    expect(event.data.summary.run.sample).toEqual({ rows: 225, of: 400 });
  });

  test("JSONL in more batches than can be in flight, and its Firestore documents", async () => {
    const rows = sentencePairs(9000);
    const content = `${jsonl(rows.slice(0, 5000))}not JSON\n${jsonl(rows.slice(5000))}`;
    const spec = "experiment: weirs\nslice_by: [group]\nmetrics: [exact_match, bleu, rouge_l]";
    const { event, result } = await onBoth("a/pairs #1.jsonl", content, spec);
    const { metrics_table: table, ...summary } = result;
    const { id, output } = summary.run;
    expect(table).toHaveLength(9001);
    expect(event).toMatchObject({
      type: "evalweir.run.finished",
      attributes: { status: "partial", run_id: id },
    });
    expect(output).toBe(`gs://${cloud.buckets.results.name}/a/pairs #1.jsonl/${id}`);
    for (const copy of [`${output}/summary.json`, output.replace(id, "latest.json")])
      expect(JSON.parse(await cloud.readText(copy))).toEqual(summary);

    const run = await cloud.until(async () => {
      const document = (await cloud.firestore.doc(`runs/${id}`).get()).data();
      return document?.active === false && document;
    });
    expect(run.experiment).toBe("weirs");
    expect(JSON.parse(run.data)).toMatchObject({ phase: "done", rows: 9001, failedRows: 1, flights: [] });

    async function documentsIn(collection: string) {
      const { docs } = await cloud.firestore.collection(collection).get();
      return docs.map((document) => JSON.parse(document.get("data"))).filter((data) => data.run === id);
    }
    expect((await documentsIn("batches")).map(({ totals }) => totals.value.rows)).toEqual([4000, 4000, 1001]);
    const batches = await documentsIn("scores");
    expect(batches.map(({ firstRow }) => firstRow)).toEqual([0, 4000, 8000]);
    const stored = Uint8Array.from(
      Buffer.concat(batches.map(({ scores }) => Buffer.from(scores.bleu, "base64"))),
    );
    expect([...new Float64Array(stored.buffer)]).toEqual(table.map((row: any) => row["bleu/score"] ?? NaN));

    // A run with a failed row keeps its input for a retry, and nothing else.
    const [kept] = await cloud.buckets.work.getFiles({ prefix: `runs/${id}/` });
    expect(kept.map(({ name }) => name)).toEqual([`runs/${id}/input.jsonl`]);
  });

  test("CSV from a spreadsheet", async () => {
    const csv = '\ufeffanswer,reference\r\nebb,ebb\r\n"high,\ntide","high,\ntide"\r\nebb,flood\r\n';
    const { result } = await onBoth(
      "sheet.csv",
      csv,
      "columns: { response: answer }\nmetrics: [exact_match]",
    );
    expect(result.metrics_table.map((row: any) => row["exact_match/score"])).toEqual([1, 1, 0]);
  });

  test("a refusal", async () => {
    const { event, result, local } = await onBoth("refused.jsonl", '{"response":"a"}\n', "metrics: [bleu]");
    expect(event.type).toBe("evalweir.run.failed");
    expect(result.run.error).toEqual({ code: "missing_column", message: local.run.error.message });
  });

  test("a judged run, in which one row is blocked", async () => {
    const rows = Array.from({ length: 30 }, (_, n) => ({ prompt: "Which?", response: `answer ${n}` }));
    const { result } = await onBoth("judged.jsonl", jsonl(rows), "judge: { samples: 1 }\nmetrics: [fluency]");
    expect(result.statistics.fluency).toMatchObject({ scored: 29, failed: 1 });
    expect(result.metrics_table[13]).toMatchObject({ "fluency/score": 4, "fluency/explanation": "Row 13." });
    expect(judge.calls).toHaveLength(2 * rows.length);
  });
});

describe("requests", () => {
  const eventsOf = (requestId: string, count: number) =>
    cloud.until(() => {
      const events = cloud.notifications.filter(({ attributes }) => attributes.request_id === requestId);
      return events.length >= count && events;
    });
  const publish = (json: object) => cloud.pubsub.topic("evalweir-requests").publishMessage({ json });

  test("a message leads to its notification, a repeat to the same one, another body to a conflict", async () => {
    const request = {
      request_id: "build-81",
      dataset: `gs://${LAKE}/answers.jsonl`,
      labels: { team: "search" },
    };
    await publish(request);
    const [first] = await eventsOf("build-81", 1);
    expect(first.attributes).toMatchObject({ type: "evalweir.run.finished", label_team: "search" });
    expect(JSON.parse(await cloud.readText(first.data.result_uri)).summary_metrics).toEqual({
      row_count: 2,
      "exact_match/mean": 0.5,
      "exact_match/std": Math.sqrt(0.5),
    });
    await publish(request);
    expect((await eventsOf("build-81", 2))[1]).toEqual(first);
    await publish({ ...request, labels: {} });
    expect((await eventsOf("build-81", 3))[2].data.summary.run.error.code).toBe("conflict");
  });

  test("the api function takes inline rows, compressed too, and finds their run again", async () => {
    const post = (body: string) =>
      fetch(`${cloud.api}/v1/runs`, {
        method: "POST",
        headers: { "content-type": "application/json", "content-encoding": "gzip" },
        body: gzipSync(body),
      });
    const row = '{"id":9007199254740993,"response":"a","reference":"a"';
    const { run } = (await (await post(`{"request_id":"inline","rows":[${row}}]}`)).json()) as any;
    const [{ data }] = await eventsOf("inline", 1);
    expect(await cloud.readText(data.result_uri)).toContain(row);
    for (const query of ["request_id=inline", "page_size=1"]) {
      const page = await (await fetch(`${cloud.api}/v1/runs?${query}`)).json();
      expect(page).toMatchObject({ runs: [{ run: { id: run.id, status: "succeeded" } }] });
    }
    expect((await post('{"dataset":"gs://another-bucket/a.jsonl"}')).status).toBe(403);
    expect((await post(`{"rows":[{}]}${" ".repeat(MAX_BODY_BYTES)}`)).status).toBe(413);
  });

  test("the example step waits for its run, and fails if the run does", async () => {
    const step = (...args: string[]) =>
      promisify(execFile)(process.execPath, [STEP, ...args], { env: cloud.env });
    const [passed, failed] = await Promise.all([
      step("step-1", `gs://${LAKE}/answers.jsonl`),
      step("step-2", `gs://${LAKE}/missing.jsonl`).catch((error) => error),
    ]);
    expect(JSON.parse(passed.stdout).summary_metrics["exact_match/mean"]).toBe(0.5);
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("there is no file") });
  });
});
