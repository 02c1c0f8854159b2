/** What a dataset or a result brings from earlier code must not pass for the present code's. */
import { expect, test } from "vitest";
import { CustomMetric } from "../../shared/library/custom-metric.ts";
import { planOf } from "../../shared/scoring/plan.ts";
import { commonMetrics } from "../../shared/results/compare/align.ts";
import { loadSettings, settingsOf } from "../../shared/spec/settings.ts";
import { parseSpec } from "../../shared/spec/spec.ts";
import { stages } from "../support/stages.ts";
import { jsonl, workspace } from "../support/workspace.ts";

async function tableOf(code: Parameters<typeof settingsOf>[1], spec: object, rows: object[]) {
  const { runtime, drop, drain, latest } = stages({ settings: settingsOf({}, code) });
  await runtime.bucket("inbox").write("a.evalweir.json", JSON.stringify(spec));
  await drop("a.jsonl", jsonl(rows)).then(() => drain());
  return (await latest("a.jsonl")).metrics_table;
}

function fail(): never {
  throw new Error("down");
}

test("a row that now fails loses the custom metric's old columns", async () => {
  const metrics = [
    { name: "m", score: ({ response }: any) => (response === "ok" ? { score: 1, note: "new" } : fail()) },
  ];
  const old = (response: string) => ({ response, "m/score": 1, "m/note": "old", "m/human": 1 });
  const [, failed] = await tableOf({ metrics }, { metrics: ["m"] }, [old("ok"), old("bad")]);
  expect([failed["m/status"], failed["m/note"], failed["m/human"]]).toEqual(["failed", undefined, 1]);
  const [alone] = await tableOf({ metrics }, { metrics: ["m"] }, [old("bad")]);
  expect(alone).not.toHaveProperty("m/note");
});

test("the dataset's context stays in the table but is not scored when the model function throws", async () => {
  const metrics = [{ name: "m", inputs: ["context"], score: () => 1 }];
  const spec = { model: "custom:app", metrics: ["m"] };
  const [row] = await tableOf({ metrics, models: { app: fail } }, spec, [{ prompt: "?", context: "old" }]);
  expect(row).toMatchObject({
    context: "old",
    "m/score": null,
    "m/reason": expect.stringContaining("model_error"),
  });
});

test("an edit to a helper function ends comparison, unless the metric has a version", async () => {
  const { write, path } = workspace();
  async function run(id: string, helper: string) {
    write(`${id}/helper.mjs`, `export const help = () => ${helper};`);
    const module = `import { help } from "./helper.mjs";
      export const metrics = { plain: () => help(), fixed: { name: "fixed", version: 1, score: () => help() } };`;
    const settings = await loadSettings({ EVALWEIR_SETTINGS: path(write(`${id}/settings.mjs`, module)) });
    const { metrics } = planOf(parseSpec({ metrics: ["plain", "fixed"] }), settings);
    return { run: { id }, statistics: Object.fromEntries(metrics.map((metric) => [metric.name, metric])) };
  }
  const [before, same, edited] = [await run("a", "1"), await run("b", "1"), await run("c", "0")];
  expect(commonMetrics([before, same]).common).toEqual(["plain", "fixed"]);
  expect(commonMetrics([before, edited])).toMatchObject({
    common: ["fixed"],
    notCompared: [{ metric: "plain", code: "different_version" }],
  });
  // The release stored no hash.
  delete before.statistics.plain!.module_hash;
  expect(commonMetrics([before, edited]).common).toEqual(["plain", "fixed"]);
  expect(new CustomMetric({ name: "m", metricFunction: () => 1 }).hasDefaultVersion).toBe(true);
});
