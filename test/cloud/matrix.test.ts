/** A matrix on the emulators. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { type ModelServer, startModelServer } from "../fakes/model-server.ts";
import { startRowServer } from "../fakes/row-server.ts";
import { jsonl } from "../support/workspace.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

/** Prompt N is right on N rows in four. The application is no better than prompt 2. */
function answer(prompt: string, best: number) {
  const [skill, row] = prompt.match(/\d+/g)!.map(Number) as [number, number];
  return row % 4 < Math.min(skill, best) ? `item ${row}` : "no";
}

let model: ModelServer;
let app: Awaited<ReturnType<typeof startRowServer>>;
let cloud: Deployment;

beforeAll(async () => {
  model = await startModelServer({ reply: ({ prompt }) => answer(prompt, 4) });
  app = await startRowServer(({ prompt }) => ({ response: answer(prompt, 2), cost_usd: 0.001 }));
  const EVALWEIR_PRICES = '{"openai:small": {"input": 1, "output": 2}}';
  cloud = await startDeployment({
    env: { ...model.env, EVALWEIR_PRICES, EVALWEIR_HTTP_URL_APP: app.url },
  });
});

afterAll(() => Promise.all([cloud?.stop(), model?.close(), app?.close()]));

test("one dropped file tries four prompts on a model and an application", async () => {
  const matrix = {
    model: ["openai:small", "http:app"],
    prompt_template: [1, 2, 3, 4].map((skill) => `Way ${skill}: {question}`),
  };
  const rows = Array.from({ length: 64 }, (_, id) => ({
    id,
    question: `number ${id}`,
    reference: `item ${id}`,
  }));
  await cloud.upload(
    "pick.evalweir.yaml",
    JSON.stringify({ matrix, budget_usd: 5, metrics: ["exact_match", "latency", "cost"] }),
  );
  await cloud.upload("pick.jsonl", jsonl(rows));

  const { data } = await cloud.endOf("pick.jsonl", 240_000);
  const { runs, comparison, choice } = JSON.parse(await cloud.readText(data.result_uri));
  const means = runs.map(({ summary_metrics }: any) => summary_metrics["exact_match/mean"]);
  expect([data.status, means]).toEqual(["succeeded", [0.25, 0.5, 0.75, 1, 0.25, 0.5, 0.5, 0.5]]);
  expect(choice).toMatchObject({ ship: runs[3].run.id, tied: [] });
  expect(Object.keys(comparison.metrics)).toEqual(["exact_match", "latency", "cost"]);
  expect(await cloud.readText(`${data.summary.run.output}/report.html`)).toContain('"kind":"comparison"');
  expect([model.calls.length, app.rows.length]).toEqual([256, 256]);
  expect(new Set(cloud.notifications.map(({ id }) => id)).size).toBe(1);
}, 270_000);
