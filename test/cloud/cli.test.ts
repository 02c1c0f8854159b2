import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { Firestore } from "@google-cloud/firestore";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type ModelServer, startModelServer } from "../fakes/model-server.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { eventually, jsonl, workspace } from "../support/workspace.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

const GOOD = { prompt: "Which?", response: "the gate", reference: "the gate" };
const BAD = { ...GOOD, response: "a lock" };

let deployment: Deployment;
let judge: ModelServer;
let isJudgeBlocking = false;

beforeAll(async () => {
  judge = await startModelServer({
    reply: ({ prompt }) =>
      isJudgeBlocking && prompt.includes("a lock") ? { blocked: true } : '{"explanation":"Fine.","score":4}',
  });
  const env = { ...judge.env, EVALWEIR_DATABASE: "evalweir", EVALWEIR_MAX_BUDGET_USD: "5" };
  deployment = await startDeployment({ env });
});
afterAll(() => Promise.all([deployment?.stop(), judge?.close()]));

/** The emulated buckets have names of their own. The user has no model key. */
function bucketsEnv() {
  const { datasets, results, work } = deployment.buckets;
  return {
    EVALWEIR_DATASETS_BUCKET: datasets.name,
    EVALWEIR_RESULTS_BUCKET: results.name,
    EVALWEIR_WORK_BUCKET: work.name,
  };
}

function user() {
  const space = workspace({ ...bucketsEnv(), EVALWEIR_PROJECT: deployment.projectId });
  async function json(...args: string[]) {
    const { status, stdout, stderr } = await space.cli([...args, "--json"]);
    return { status, stderr, value: JSON.parse(stdout) };
  }
  return { ...space, json };
}

/** In the results bucket, where a file starts no run by itself. */
async function put(name: string, content: string | object[], bucket = deployment.buckets.results) {
  await bucket
    .file(`data/${name}`)
    .save(typeof content === "string" ? content : jsonl(content), { resumable: false });
  return `gs://${bucket.name}/data/${name}`;
}

test("a gs:// dataset runs with the spec beside it, and is copied, listed, shown and exported", async () => {
  const { cli, json, read } = user();
  await put("a.evalweir.yaml", "experiment: listed\nmetrics: [exact_match, bleu]");
  const ran = await cli(["run", await put("a.jsonl", [GOOD, BAD]), "--run", "v1", "--out", "out"]);
  expect(ran).toMatchObject({ status: 0, stderr: expect.stringContaining("Using the spec gs://") });
  expect(ran.stdout).toMatch(/^exact_match +0\.5000 /m);

  const { run } = JSON.parse(read("out/summary.json"));
  expect(read("out/result.json")).toBe(await deployment.readText(`${run.output}/result.json`));
  expect((await cli(["runs", "--experiment", "listed"])).stdout).toMatch(
    new RegExp(`${run.id} .* succeeded +2 +0 +listed / v1`),
  );
  expect((await json("runs", run.id)).value).toEqual(JSON.parse(read("out/summary.json")));
  expect((await cli(["export", run.id, "--format", "csv"])).stdout).toContain("a lock");
  expect((await json("runs", "--project", "")).value).toEqual([]);
});

test("runs are deleted by the command and by the api, with their objects and documents", async () => {
  const { json } = user();
  const { projectId, buckets, api } = deployment;
  const firestore = new Firestore({ projectId, databaseId: "evalweir" });
  onTestFinished(() => firestore.terminate());
  async function leftOf(id: string) {
    const objects = await Promise.all(
      [buckets.results, buckets.work].map((bucket) => bucket.getFiles({ prefix: `runs/${id}/` })),
    );
    const collections = ["runs", "batches", "scores", "model-cache", "model-usage"];
    const snapshots = await Promise.all(collections.map((name) => firestore.collection(name).get()));
    const documents = snapshots.map(({ docs }) =>
      docs.filter((doc) => JSON.stringify([doc.id, doc.data()]).includes(id)),
    );
    return [...objects.map(([files]) => files), ...documents].map(({ length }) => length > 0);
  }
  const ids: string[] = [];
  for (const name of ["first", "second"]) {
    const rows = [{ ...GOOD, response: `the ${name} to go` }, { prompt: "No response?" }];
    ids.push((await json("run", await put(`${name}.jsonl`, rows), "--metrics", "fluency")).value.run.id);
  }
  const [first, second] = ids as [string, string];
  expect((await json("delete", first)).value).toEqual({ deleted: [first] });
  expect([await leftOf(first), await leftOf(second)]).toEqual([Array(7).fill(false), Array(7).fill(true)]);
  expect((await fetch(`${api}/v1/runs/${second}`, { method: "DELETE" })).status).toBe(200);
  expect(await leftOf(second)).not.toContain(true);
});

test("runs compare with each other and with a local folder, but not before a judge", async () => {
  const { json, write } = user();
  const rows = (row: object) => Array.from({ length: 20 }, (_, id) => ({ id, ...row }));
  const spec = write("spec.yaml", "metrics: [exact_match]");
  const before = await json("run", await put("before.jsonl", rows(GOOD)), "--spec", spec, "--out", "before");
  const remoteSpec = await put("own.yaml", "metrics: [exact_match]");
  const after = await json("run", await put("after.jsonl", rows(BAD)), "--spec", remoteSpec);
  const gated = await json("compare", "before", after.value.run.id, "--gate");
  expect([gated.status, gated.value.candidates[0].metrics.exact_match.verdict]).toEqual([1, "worse"]);
  const ids = [before.value.run.id, after.value.run.id];
  expect((await json("compare", ...ids)).value.candidates[0].metrics.exact_match).toMatchObject({
    pairs: 20,
    difference: -1,
  });
  expect((await json("compare", ...ids, "--judge", "pairwise_coherence")).stderr).toContain(
    "runs on this machine",
  );
});

test("a failed gate exits with 1, and a dry run starts nothing", async () => {
  const { json, write } = user();
  const dataset = await put("gated.jsonl", [GOOD, BAD]);
  const spec = write(
    "spec.yaml",
    'experiment: gated\nmetrics: [exact_match]\ngate: { require: { exact_match/mean: ">= 0.9" } }',
  );
  expect((await json("run", dataset, "--spec", spec, "--dry-run")).value).toMatchObject({
    rows: 2,
    calls: 0,
  });
  expect((await json("runs", "--experiment", "gated")).value).toEqual([]);
  expect((await json("run", dataset, "--spec", spec)).status).toBe(1);
});

test("failed rows exit with 3, and a retry pays only for them", async () => {
  const { json } = user();
  isJudgeBlocking = true;
  const first = await json(
    "run",
    await put("judged.jsonl", [GOOD, BAD]),
    "--metrics",
    "fluency",
    "--set",
    "judge.samples=1",
  );
  expect([first.status, first.value.run.status]).toEqual([3, "partial"]);
  isJudgeBlocking = false;
  const second = await json("retry", first.value.run.id);
  expect(second.status).toBe(0);
  expect(second.value.run).toMatchObject({ status: "succeeded", attempt: 2, usage: { calls: 1, cached: 1 } });
});

test.for([
  ["a budget over its limit", ["--set", "budget_usd=6"], "bad_spec"],
  ["an unknown metric", ["--metrics", "blue"], "bad_spec"],
  ["a neural metric, having no scorer for it", ["--metrics", "comet"], "model_missing"],
] as const)("the deployment refuses %s", async ([_, options, code]) => {
  const { status, value } = await user().json(
    "run",
    await put("refused.jsonl", [{ ...GOOD, source: "das Tor" }]),
    ...options,
  );
  expect([status, value.run.status, value.run.error.code]).toEqual([2, "failed", code]);
});

test("the deployment reads no bucket that it does not allow, though the user can", async () => {
  const [other] = await deployment.storage.createBucket(`${deployment.projectId}-other`);
  const { status, value } = await user().json("run", await put("a.jsonl", [GOOD], other));
  expect([status, value.run.error.code]).toEqual([2, "forbidden"]);
});

test("a missing file, and a project without a deployment, are named at once", async () => {
  const { json } = user();
  const dataset = await put("here.jsonl", [GOOD]);
  expect(await json("run", `${dataset}.gz`)).toMatchObject({
    status: 2,
    value: { error: { code: "not_found" } },
  });
  expect(await json("run", dataset, "--project", "empty-project")).toMatchObject({
    status: 2,
    value: { error: { code: "not_deployed" } },
  });
});

test("after Ctrl-C the run goes on, the same command waits for it again, and cancel ends it", async () => {
  const { start, json } = user();
  await deployment.instance("scorer").kill();
  const command = ["run", await put("slow.jsonl", [GOOD]), "--metrics", "bleu"];
  const first = start(command);
  const id = await eventually(() => /Waiting for run (\w+)/.exec(first.output.stderr)?.[1]);
  first.child.kill("SIGINT");
  expect(await first.ended).toMatchObject({
    status: 130,
    stderr: expect.stringContaining(`evalweir cancel ${id}`),
  });

  const second = start(command);
  await eventually(() => second.output.stderr.includes(`Waiting again for run ${id}`));
  const cancelled = json("cancel", id!);
  await eventually(async () => (await json("runs", id!)).value.run.error);
  await deployment.instance("scorer").start();
  expect((await cancelled).value.run.status).toBe("cancelled");
  expect((await second.ended).status).toBe(3);
});

test("the smoke test passes, unless the API lets anyone in", async () => {
  const script = join(import.meta.dirname, "../../scripts/smoke-test.ts");
  const env = { ...process.env, ...bucketsEnv(), EVALWEIR_HOME: workspace().folder };
  const smoke = (api: string) =>
    promisify(execFile)(process.execPath, [script, deployment.projectId, api], { env });
  await expect(smoke(deployment.api)).rejects.toThrow("answered 200 to a caller without credentials");

  await using iam = createServer((_, response) => response.writeHead(403).end());
  const { stdout } = await smoke(await listenOnLoopback(iam));
  expect(stdout).toContain("A requested run was scored and listed");
});
