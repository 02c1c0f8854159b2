import { expect, test, vi } from "vitest";
import type { Row } from "../../shared/dataset/rows/row.ts";
import { runsPage } from "../../shared/http/page-data/run-lists.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { fakeMetric } from "../fakes/metrics.ts";
import { sentencePairs } from "../support/rows.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

test("a judged run of 200 rows shows the rows that are done while their batch lasts", async () => {
  const { runtime, drop, drain } = stages();
  const rest = Promise.withResolvers<number>();
  const score = vi.fn(async ({ index }: Row) => (index < 30 ? 1 : rest.promise));
  runtime.settings.customMetrics.push(fakeMetric("judged", { kind: "model", score }));
  await runtime.bucket("inbox").write("rows.evalweir.yaml", "metrics: [judged]");
  await drop("rows.jsonl", jsonl(sentencePairs(200)));
  const drained = drain();
  await vi.waitUntil(() => score.mock.calls.length > 30, { timeout: 20_000 });
  await runtime.clock.advance(5000);
  const line = async () => (await runsPage(new Evaluations(runtime), {})).runs[0];

  expect(await line()).toMatchObject({ status: "running", progress: 0.15 });
  rest.resolve(1);
  await drained;
  expect(await line()).toMatchObject({ status: "succeeded", progress: undefined, metrics: [{ mean: 1 }] });
});
