import { expect, test } from "vitest";
import { summaryText } from "../../cli/output/summary-text.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { failureLines } from "../../shared/stats/first-reasons.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

test("metrics that fail on equally many rows for different columns get a line each", async () => {
  const { runtime, drop, drain } = stages();
  const spec = { metrics: ["bleu", "chrf", "trajectory_recall"] };
  const full = { response: "a", reference: "a", predicted_trajectory: [], reference_trajectory: [] };
  const rows = [full, { ...full, reference: undefined }, { ...full, reference_trajectory: undefined }];
  await runtime.bucket("inbox").write("a.evalweir.json", JSON.stringify(spec));
  await drop("a.jsonl", jsonl(rows));
  await drain();
  const evaluations = new Evaluations(runtime);
  const [run] = (await evaluations.list({}, 1)).runs;

  const text = summaryText(await evaluations.summary(run!), run!.firstReasons);
  expect(text.split("\n").filter((line) => line.startsWith("missing_column"))).toEqual([
    expect.stringMatching(/ 1 +bleu, chrf .*\breference\b/),
    expect.stringMatching(/ 1 +trajectory_recall .*\breference_trajectory\b/),
  ]);
});

test("a reason that names no metric is given only to a metric that is alone with its code", () => {
  const statistics = { a: { failures: { shared: 2, own: 1 } }, b: { failures: { shared: 2 } } };
  const lines = failureLines(statistics, [
    ["shared", "one of them"],
    ["own", "a's"],
  ]);
  expect(lines.map(({ reason }) => reason)).toEqual([undefined, undefined, "a's"]);
});
