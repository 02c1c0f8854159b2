/** What needs no deployment. test/cloud/cli.test.ts has the rest. */
import { expect, onTestFinished, test, vi } from "vitest";
import { requestRun } from "../../shared/runs/triggers/remote.ts";
import { requireCredentials, useDeployment } from "../../shared/service/deployment.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { stages } from "../support/stages.ts";
import { jsonl, workspace } from "../support/workspace.ts";

const NOWHERE = "127.0.0.1:1";
const OFFLINE = {
  FIRESTORE_EMULATOR_HOST: NOWHERE,
  PUBSUB_EMULATOR_HOST: NOWHERE,
  STORAGE_EMULATOR_HOST: NOWHERE,
};

test.for([
  [["run", "gs://data/a.jsonl"], "name its project with --project"],
  [["run", "a.jsonl", "--project", "acme-evals"], "leave out --project"],
  [["serve", "--port", "0", "--project", "acme-evals"], "leave out --project"],
  [["run", "gs://data/a.jsonl", "b.jsonl", "--project", "acme-evals"], "either all in gs://"],
  [["runs", "--project", "Acme Evals"], "is not the id of a Google Cloud project"],
] as const)("%j is refused", async ([args, message]) => {
  const { cli } = workspace({ ...OFFLINE, GOOGLE_CLOUD_PROJECT: "judges-project" });
  expect(await cli([...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("a local file runs here although the environment names a project", async () => {
  const { evaluate, write, folder } = workspace({ ...OFFLINE, EVALWEIR_PROJECT: "acme-evals" });
  const { summary } = await evaluate([write("a.jsonl", jsonl([{ response: "ebb", reference: "ebb" }]))]);
  expect(summary.run.output).toContain(folder);
});

test("a deployment's buckets are the project's, and paths stay this machine's", async () => {
  const { folder, path } = workspace();
  const settings = settingsOf({ ...OFFLINE, EVALWEIR_HOME: path("home") });
  const uris = await useDeployment("acme-evals", settings, async ({ runtime }) =>
    [runtime.buckets.results, folder].map((bucket) => runtime.bucket(bucket).uri("a")),
  );
  expect(uris).toEqual(["gs://acme-evals-evalweir-results/a", path("a")]);
});

test("without credentials, the message says how to sign in", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", workspace().path("missing.json"));
  await expect(requireCredentials("acme-evals")).rejects.toThrow("gcloud auth application-default login");
});

test("the wait for a request that nobody takes has an end", async () => {
  const { runtime } = stages();
  const waiting = requestRun(runtime, { request_id: "r", dataset: ["gs://data/a.jsonl"], spec: {} });
  await expect(runtime.clock.run(waiting)).rejects.toMatchObject({ code: "not_started" });
});
