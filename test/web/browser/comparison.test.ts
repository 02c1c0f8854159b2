import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { compareRuns } from "../../../shared/runs/compare.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { renderPage } from "../../../shared/web/document.ts";
import { sentencePairs } from "../../support/rows.ts";
import { workspace } from "../../support/workspace.ts";
import { changedRuns } from "../../support/changed-runs.ts";
import { column, HOSTILE, PHONE, screenshot, scrollsSideways, section, visit } from "./chromium.ts";
import { site } from "./site.ts";

const renderComparison = (comparison: any) => renderPage({ kind: "comparison", comparison });

const ROWS = sentencePairs(60);
const HALVED = ROWS.map((row) => ({ ...row, response: row.response.slice(0, row.response.length / 2) }));
const metrics = ["chrf", "rouge_1", "rouge_l"];

test("runs picked from an experiment are compared with the first, and ranked with ties", async () => {
  const { root, evaluate } = await site();
  for (const [run, rows] of Object.entries({ old: ROWS, twin: ROWS, halved: HALVED }))
    await evaluate(rows, { experiment: "e", run, metrics });
  const page = await visit(`${root}/experiment?name=e`, { within: root });
  for (const run of ["old", "halved", "twin"]) await page.getByLabel(`Compare ${run}`).check();
  await page.getByRole("button", { name: "Compare" }).click();

  await page.getByRole("heading", { name: "2 runs against old" }).waitFor();
  expect(await column(section(page, "halved"), 1)).toEqual(["chrf", "chrf, corpus", "rouge_1", "rouge_l"]);
  expect(await column(section(page, "halved"), 2)).toEqual(Array(4).fill("worse"));
  expect(await column(section(page, "twin"), 2)).toEqual(Array(4).fill("same"));
  const bars = page.getByRole("figure", { name: "Bar chart" }).getByRole("group", { name: "rouge_1" });
  expect(await bars.locator(".rank, .run-name").allTextContents()).toEqual([
    "=1",
    "old",
    "=1",
    "twin",
    "3",
    "halved",
  ]);

  const shapes = await page.getByRole("figure", { name: "Radar chart" }).locator("polygon").all();
  const [old, halved, twin] = await Promise.all(shapes.map((shape) => shape.boundingBox()));
  expect(twin).toEqual(old);
  expect(halved!.height).toBeLessThan(old!.height);
});

test("runs with a cost are plotted as quality against cost", async () => {
  const { root, evaluate } = await site();
  const costing = (rows: object[], cost_usd: number) =>
    evaluate(
      rows.map((row) => ({ ...row, cost_usd })),
      { metrics: ["cost", "chrf"] },
    );
  const [dear, cheap] = [await costing(ROWS, 0.002), await costing(HALVED, 0.0005)];
  const page = await visit(`${root}/compare?run=${dear}&run=${cheap}`, { within: root });
  await page.getByRole("heading", { name: "chrf against cost" }).waitFor();
  const points = await page.getByRole("figure", { name: "Scatter plot" }).locator("circle").all();
  const [better, worse] = await Promise.all(points.map((point) => point.boundingBox()));
  expect(better!.x).toBeGreaterThan(worse!.x);
  expect(better!.y).toBeLessThan(worse!.y);
});

test("runs with no ranked metric, as when only a judge compares them, get no empty charts", async () => {
  const { runtime, evaluate } = await site();
  const comparison = await compareRuns(runtime, [
    await evaluate(ROWS, { metrics }),
    await evaluate(HALVED, { metrics }),
  ]);
  for (const metric of Object.values(comparison.metrics)) metric.ranking = [];
  const { path, write } = workspace();
  const page = await visit(pathToFileURL(path(write("judged.html", renderComparison(comparison)))).href);
  await section(page, "Verdicts").waitFor();
  expect(await section(page, "Means and ranking").count()).toBe(0);
});

test("the file shows the gate, what was left out, and the rows that changed, with HTML as text", async () => {
  const { runtime, evaluate } = await site();
  const rows = [{ ...ROWS[0]!, id: HOSTILE, prompt: HOSTILE }, ...ROWS.slice(1)];
  const changed = [
    { ...rows[0]!, response: HOSTILE },
    { ...rows[1]!, response: rows[1]!.reference },
    ...rows.slice(2, -1),
  ];
  const ids = [
    await evaluate(rows, { run: HOSTILE, metrics: ["rouge_1", "bleu"] }),
    await evaluate(changed, { run: "new", metrics: ["rouge_1", { metric: "bleu", tokenizer: "char" }] }),
  ];
  const comparison = await compareRuns(runtime, ids);
  const gate = {
    passed: false,
    checks: [{ metric: "rouge_1", rule: "max_drop" as const, passed: false, detail: HOSTILE }],
  };
  comparison.candidates[0]!.gate = gate;
  const { path, write } = workspace();
  const file = path(write("comparison.html", renderComparison({ ...comparison, gate })));
  const page = await visit(pathToFileURL(file).href, PHONE);

  expect(await page.locator(".title").textContent()).toBe(`new against ${HOSTILE}gate failed`);
  expect(await column(section(page, "Gate for new"), 4)).toEqual([HOSTILE]);
  expect(await page.getByRole("status").allTextContents()).toEqual([
    expect.stringContaining(`1 row only in ${HOSTILE}, 0 only in new`),
    expect.stringContaining("bleu is not compared"),
  ]);
  expect(await page.getByRole("figure").evaluateAll((all) => all.map((one) => one.ariaLabel))).toEqual([
    "Bar chart",
  ]);
  expect(await scrollsSideways(page)).toBe(false);

  const changes = section(page, "Changed rows");
  const shown = expect.poll(() => column(changes, 1));
  await shown.toEqual([HOSTILE, "1"]);
  await changes.getByRole("button", { name: "Change" }).click();
  await changes.getByRole("button", { name: "Change" }).click();
  await shown.toEqual(["1", HOSTILE]);
  await changes.getByRole("searchbox").fill("marquee");
  await shown.toEqual([HOSTILE]);
  await changes.locator("tbody button").click();
  await page.getByRole("dialog").waitFor();
  expect(await page.locator(".prose").allTextContents()).toEqual([
    HOSTILE,
    rows[0]!.reference,
    rows[0]!.response,
    HOSTILE,
  ]);
});

test("the table has the gate's figures, and says when the references differ", async () => {
  const { runtime, evaluate } = await site();
  const strangers = HALVED.map((row) => ({ ...row, reference: `${row.reference} too` }));
  const ids = [await evaluate(ROWS, { metrics }), await evaluate(strangers, { metrics })];
  const comparison = await compareRuns(runtime, ids, { gate: {}, pairBy: ["id"] });
  const { path, write } = workspace();
  const page = await visit(pathToFileURL(path(write("other.html", renderComparison(comparison)))).href);
  const { detail } = comparison.candidates[0]!.gate!.checks[0]!;
  const [, interval] = /adjusted 95% interval (.+)\)/.exec(detail)!;
  const verdicts = await section(page, "Verdicts").textContent();
  expect(verdicts).toContain(interval!.replaceAll("-", "−"));
  expect(verdicts).toContain("the reference differs");
});

test("433 worse rows are all there, from their slice, by keyboard, after a reload and on a phone", async () => {
  const { root, runtime, evaluate } = await site();
  const ids = await changedRuns(evaluate);
  const page = await visit(`${root}/compare?run=${ids[0]}&run=${ids[1]}`, {
    within: root,
    colorScheme: "dark",
  });
  const [slices, rows] = [section(page, "By topic"), section(page, "Changed rows")];
  await rows.getByText("1 to 25 of 445 rows").waitFor();
  expect(await column(slices, 1)).toEqual(["billing", "legal2 rows lost"]);
  await screenshot(page, "comparison");

  await slices.getByRole("link", { name: "433 worse" }).press("Enter");
  await rows.getByText("1 to 25 of 433 rows").waitFor();
  await rows.getByRole("button", { name: "Last page" }).press("Enter");
  await rows.getByText("426 to 433 of 433 rows").waitFor();
  await rows.locator("tbody button").last().press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.reload();
  await page.getByRole("dialog", { name: "Row 432" }).getByText("the very end").waitFor();
  await page.goBack();
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await section(page, "Verdicts").getByRole("link", { name: "2 rows lost" }).click();
  await expect.poll(() => column(rows, 1)).toEqual(["998", "999"]);
  await page.setViewportSize(PHONE.viewport);
  expect(await scrollsSideways(page)).toBe(false);

  const { path, write } = workspace();
  const html = renderComparison(await compareRuns(runtime, ids));
  expect(html.length).toBeLessThan(400_000);
  const file = await visit(pathToFileURL(path(write("small.html", html))).href);
  await file
    .getByText(`This file holds 22 of 445 changed rows`)
    .getByText(`/compare?run=${ids[0]}`)
    .waitFor();
  await section(file, "Changed rows").locator("tbody button").nth(2).click();
  await file.getByText("only the first 2,000 characters").waitFor();
});

test("a sampled matrix's page says that it is a sample, and leads to the rows", async () => {
  const models = { right: ({ id }: any) => `${id}`, wrong: () => "no" };
  const { root, runtime, start, drain } = await site({ settings: settingsOf({}, { models }) });
  const rows = ROWS.map((_, id) => ({ id, prompt: `Say ${id}`, reference: `${id}` }));
  const matrix = { model: ["custom:right", "custom:wrong"] };
  const id = await start(rows, { metrics: ["exact_match"], matrix, sample: 20 });
  await runtime.clock.run(drain());
  const page = await visit(`${root}/run?id=${id}`, { within: root });
  await page.getByRole("heading", { name: "A matrix of 2 variants" }).waitFor();
  expect(await page.locator(".facts").textContent()).toContain("20 of 60");
  await section(page, "Verdicts").getByRole("link", { name: "20 worse" }).click();
  await section(page, "Changed rows").getByText("20 rows", { exact: true }).waitFor();
  await screenshot(page, "matrix");
});
