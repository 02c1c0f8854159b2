import { expect, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { outputFolder } from "../../shared/runs/run.ts";
import { listRuns } from "../../shared/runs/store.ts";
import { pageIn } from "../../shared/web/document.ts";
import { sentencePairs } from "../support/rows.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const DATASET = jsonl(sentencePairs(2));

test("older runs follow on the next page", async () => {
  const { runtime, drop } = stages();
  for (let i = 0; i < 53; i++) await drop(`${i}.jsonl`, DATASET);
  const data = async (path: string): Promise<any> =>
    (await createApp(runtime).request(path, { headers: { accept: "application/json" } })).json();

  const first = await data("/");
  const second = await data(`/?after=${first.older}`);
  expect([first.runs.length, second.runs.length, second.older]).toEqual([50, 3, undefined]);
  expect(new Set([...first.runs, ...second.runs].map(({ id }) => id)).size).toBe(53);
});

test("a file put in the place of a report is not served", async () => {
  const { runtime, drop, drain } = stages();
  await drop("rows.jsonl", DATASET);
  await drain();
  const [run] = await listRuns(runtime.store, {}, 1);
  await runtime.bucket("results").write(`${outputFolder(run!)}report.html`, "<p>planted</p>");

  const response = await createApp(runtime).request(`/run?id=${run!.id}`);
  const html = await response.text();
  expect(html).not.toContain("planted");
  expect(pageIn(html)).toMatchObject({ summary: { summary_metrics: { row_count: 2 } } });
  expect(response.headers.get("content-security-policy")).toBe("frame-ancestors 'none'");
});

test.each([
  ["/run?id=nothing", 404, "there is no run"],
  ["/experiment?name=nothing", 404, "no run in an experiment"],
  ["/monitor?name=nothing", 404, "there is no monitor"],
  ["/compare?run=one", 400, "a comparison takes 2 to"],
])("%s is a page with the status %i", async (path, status, message) => {
  const response = await createApp(stages().runtime).request(path);
  expect(response.status).toBe(status);
  expect(pageIn(await response.text())).toEqual({
    kind: "problem",
    message: expect.stringContaining(message),
  });
});
