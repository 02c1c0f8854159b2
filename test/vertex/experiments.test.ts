import { expect, test } from "vitest";
import { summaryText } from "../../cli/output/summary-text.ts";
import { listRuns } from "../../shared/runs/store.ts";
import { summaryOf } from "../../shared/runs/summary.ts";
import { LOCATION, vertex } from "./client.ts";

const CONTEXTS = `${LOCATION}/metadataStores/default/contexts`;

/** The calls with which the SDK starts a run. */
async function startedRun() {
  const client = vertex();
  const { post, send, runtime } = client;
  await post(`/v1/${CONTEXTS}?contextId=locks`, { schemaTitle: "system.Experiment" });
  const run = { displayName: "first", schemaTitle: "system.ExperimentRun", metadata: { _state: "RUNNING" } };
  const { name } = (await post(`/v1/${CONTEXTS}?contextId=locks-first`, run)).body;
  await post(`/v1/${CONTEXTS}/locks:addContextChildren`, { childContexts: [name] });
  return {
    ...client,
    log: (metadata: object) => send("PATCH", `/v1/${name}`, { ...run, metadata }),
    summaries: async () => {
      const runs = await listRuns(runtime.store, { experiment: "locks" }, 10);
      return Promise.all(runs.map((each) => summaryOf(runtime, each)));
    },
  };
}

test("a run that has ended is listed with the summary that the SDK logged", async () => {
  const { log, summaries } = await startedRun();
  const _metrics = { row_count: 1, "bleu/mean": 0.25, "bleu/std": "NaN" };
  await log({ _state: "RUNNING", _metrics });
  expect(await summaries()).toEqual([]);

  await log({ _state: "COMPLETE", _metrics, _params: { model_name: "m" } });
  expect(await summaries()).toMatchObject([
    {
      summary_metrics: { row_count: 1, "bleu/mean": 0.25, "bleu/std": null },
      metadata: { experiment: "locks", experiment_run: "first", parameters: { model_name: "m" } },
      run: { status: "succeeded" },
    },
  ]);
  expect(summaryText((await summaries())[0]!, [])).toMatch(/bleu\/mean +0\.2500/);
});

test("a run in which a metric failed on every row has not succeeded", async () => {
  const { log, summaries } = await startedRun();
  await log({ _state: "COMPLETE", _metrics: { row_count: 3, "bleu/mean": 0.5, "fluency/mean": "NaN" } });
  expect(await summaries()).toMatchObject([{ run: { status: "partial", failed_rows: 3 } }]);
});

test("a failed run is listed as failed until it is resumed", async () => {
  const { log, summaries } = await startedRun();
  await log({ _state: "FAILED" });
  expect(await summaries()).toMatchObject([{ run: { status: "failed", error: { code: "client_failed" } } }]);
  await log({ _state: "COMPLETE", _metrics: { recall: 1 } });
  expect(await summaries()).toMatchObject([{ summary_metrics: { recall: 1 }, run: { status: "succeeded" } }]);
});

test("contexts are found by name and by experiment, and a name is taken once", async () => {
  const { get, post } = await startedRun();
  const filter = encodeURIComponent(
    `schema_title="system.ExperimentRun" AND parent_contexts:"${CONTEXTS}/locks"`,
  );
  expect((await get(`/v1/${CONTEXTS}?filter=${filter}`)).body.contexts).toMatchObject([
    { displayName: "first" },
  ]);
  expect((await get(`/v1/${CONTEXTS}/none`)).status).toBe(404);
  expect((await post(`/v1/${CONTEXTS}?contextId=locks-first`, {})).status).toBe(409);
  expect((await post(`/v1/${CONTEXTS}?contextId=a/b`, {})).status).toBe(400);
  expect((await get(`/v1/${LOCATION}/tensorboards`)).body.error.message).toContain(
    "experiment_tensorboard=False",
  );
});
