import { expect, test } from "vitest";
import { readBytes } from "../../shared/ports/bucket.ts";
import { outputFolder } from "../../shared/runs/run.ts";
import { cancelRun, listRuns } from "../../shared/runs/store.ts";
import { pageIn } from "../../shared/web/document.ts";
import { sentencePairs } from "../support/rows.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const LIMIT_BYTES = 5_000_000;

async function reportOf(rows: unknown[], spec: object, { cancel = false } = {}) {
  const { runtime, drop, drain, latest } = stages();
  await runtime.bucket("inbox").write("evalweir.json", JSON.stringify(spec));
  await drop("rows.jsonl", jsonl(rows));
  const [run] = await listRuns(runtime.store, {}, 1);
  if (cancel) await cancelRun(runtime, run!.id);
  await drain();
  const html = await readBytes(runtime.bucket("results"), `${outputFolder(run!)}report.html`);
  expect(html.length).toBeLessThan(LIMIT_BYTES);
  const page: any = pageIn(html.toString());
  return {
    page,
    shown: page.rows.lines.map((line: string) => JSON.parse(line)),
    result: await latest("rows.jsonl"),
  };
}

test("a small table is held whole", async () => {
  const { shown, result } = await reportOf(sentencePairs(500), { metrics: ["bleu"] });
  expect(shown).toEqual(result.metrics_table);
});

test("of a large table it holds the worst, the failed and a sample, in order", async () => {
  const rows: any[] = sentencePairs(6000).map((row) => ({ ...row, notes: "水".repeat(200) }));
  delete rows[5999].reference;
  const { page, shown, result } = await reportOf(rows, { metrics: ["chrf"] });
  const ids = shown.map(({ id }: any) => id);
  const worst = result.metrics_table.slice(0, -1).sort((a: any, b: any) => a["chrf/score"] - b["chrf/score"]);

  expect(ids).toEqual(expect.arrayContaining([5999, ...worst.slice(0, 10).map(({ id }: any) => id)]));
  expect(shown).toEqual(result.metrics_table.filter(({ id }: any) => ids.includes(id)));
  expect(ids.length).toBeGreaterThan(100);
  expect(page.rows.clippedAt).toBeUndefined();
});

test.each([
  ["long texts", { notes: "word ".repeat(20_000) }],
  ["texts that grow when they are embedded", { notes: "<".repeat(20_000) }],
  ["long lists", { notes: Array.from({ length: 5000 }, () => "a word") }],
])("%s are clipped, and every row stays", async (_, extra) => {
  const { page, shown } = await reportOf(
    sentencePairs(100).map((row) => ({ ...row, ...extra })),
    { metrics: ["exact_match"] },
  );
  expect(shown.map(({ id }: any) => id)).toEqual([...Array(100).keys()]);
  expect(JSON.stringify(shown[0].notes)).toMatch(/… \[\d+ more (characters|items)\]/);
  expect(page.rows.clippedAt).toBeGreaterThan(0);
});

test("rows too wide to clip are left out, but not the worst", async () => {
  const wide = Object.fromEntries(Array.from({ length: 250 }, (_, i) => [`c${i}`, "x".repeat(190)]));
  const rows = Array.from({ length: 100 }, (_, id) => ({
    id,
    response: "a",
    reference: id < 99 ? "a" : "b",
    ...wide,
  }));
  const { shown } = await reportOf(rows, { metrics: ["exact_match"] });
  expect(shown.length).toBeLessThan(100);
  expect(shown.at(-1).id).toBe(99);
});

test("figures that would not fit are left out, and named", async () => {
  const rows = Array.from({ length: 1900 }, (_, id) => ({
    response: `${id} ${"<".repeat(110)}`,
    reference: "a",
  }));
  const { page } = await reportOf(rows, { metrics: ["classification"] });
  expect(page.leftOut).toEqual(["the figures per class"]);
  expect(page.summary.summary_metrics["classification/mean"]).toBe(0);
});

test("of many slices it keeps the largest", async () => {
  const rows = sentencePairs(501).map((row) => ({ ...row, group: `g${Math.min(row.id, 499)}` }));
  const { page } = await reportOf(rows, {
    metrics: "bleu,chrf,rouge_1,rouge_2,rouge_l",
    slice_by: ["group"],
  });
  const [{ values, groups }] = page.slices;
  expect([values, groups.length, groups[0].value]).toEqual([500, 300, "g499"]);
});

test("a refused run and a cancelled one have a report", async () => {
  const refused = await reportOf([{ answer: "a" }], { metrics: ["bleu"] });
  expect(refused.page.summary.run).toMatchObject({ status: "failed", error: { code: "missing_column" } });
  const cancelled = await reportOf(sentencePairs(3), {}, { cancel: true });
  expect(cancelled.page.summary.run.status).toBe("cancelled");
});

test("a spec of any size leaves room", async () => {
  const { page } = await reportOf(
    sentencePairs(2),
    { system_instruction: "<".repeat(220_000), model: "openai:m" },
    { cancel: true },
  );
  expect(page.leftOut).toEqual(["the end of long texts"]);
});
