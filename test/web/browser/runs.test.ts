import { expect, test } from "vitest";
import { sentencePairs } from "../../support/rows.ts";
import { recordLoggedRun } from "../../../shared/runs/triggers/logged-run.ts";
import { jsonl } from "../../support/workspace.ts";
import { column, HOSTILE, PHONE, screenshot, scrollsSideways, section, visit } from "./chromium.ts";
import { site } from "./site.ts";

const ROWS = sentencePairs(20);

test("lists, searches and sorts runs, and leads to a report, all below the prefix", async () => {
  const { root, evaluate } = await site();
  await evaluate(ROWS, { run: "first" });
  await evaluate(ROWS.slice(0, 5), { run: HOSTILE, experiment: HOSTILE });
  await evaluate([{ answer: "a" }], { run: "refused", metrics: ["bleu"] });
  const page = await visit(root, PHONE);
  const names = expect.poll(() => column(page.locator("main"), 2));

  await names.toEqual(["refused", HOSTILE, "first"]);
  expect(await scrollsSideways(page)).toBe(false);
  await page.getByRole("button", { name: "Started" }).click();
  await names.toEqual(["first", HOSTILE, "refused"]);
  await page.getByRole("searchbox").fill("first");
  await names.toEqual(["first"]);

  await page.getByRole("link", { name: "first" }).click();
  await section(page, "Rows").locator("tbody button").first().click();
  await page.getByRole("dialog", { name: "Row 0" }).getByRole("button", { name: "Close" }).click();
  await page.getByRole("link", { name: "Experiments" }).click();
  await page.locator("td a").first().click();
  await section(page, "Signatures").waitFor();
  expect(await page.locator("h1").textContent()).toBe(HOSTILE);
});

test("a run in progress refreshes, in the list and on its page, and keeps what was typed", async () => {
  const { root, start, drain } = await site();
  const id = await start(ROWS, { run: "slow" });
  const [list, run] = [await visit(root), await visit(`${root}/run?id=${id}`, { within: root })];
  await list.getByText("1 in progress").waitFor();
  await list.getByRole("searchbox").fill("slow");
  await run.getByRole("progressbar").waitFor();

  await drain();
  await list.getByText("succeeded").waitFor();
  expect(await list.getByRole("searchbox").inputValue()).toBe("slow");
  await run.getByText("20 rows", { exact: true }).waitFor();
  expect(await run.getByRole("progressbar").count()).toBe(0);
});

test("a page whose server is gone says that it is out of date", async () => {
  const { root, start, stop } = await site();
  await start(ROWS);
  const page = await visit(root, { allowed: /ERR_CONNECTION/ });
  stop();
  await page.getByText("The server does not answer").waitFor();
  expect(await column(page.locator("main"), 3)).toEqual(["queued "]);
});

test("a search finds the oldest of 63 runs, and the address holds it with the order and the picks", async () => {
  const { root, runtime, drop, drain } = await site();
  const body = JSON.stringify({
    request_id: "nightly-4711",
    rows: ROWS,
    spec: { metrics: ["chrf"], run: "asked" },
  });
  expect(
    (
      await fetch(`${root}/v1/runs`, {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      })
    ).status,
  ).toBe(200);
  for (let i = 0; i < 62; i++) {
    await runtime.clock.advance(1000);
    await drop(`${i < 2 ? "billing" : "other"}/${i}.jsonl`, jsonl(ROWS.slice(0, 2 + (i % 2))));
  }
  await drain();
  const page = await visit(root, { colorScheme: "dark" });
  const cells = (place: number) => expect.poll(() => column(page.locator("main"), place));
  await cells(2).toHaveLength(50);
  await screenshot(page, "runs");

  await page.getByRole("searchbox").fill("NIGHTLY-4711");
  await cells(2).toEqual(["askednightly-4711"]);
  await cells(5).toEqual([expect.stringMatching(/^chrf 0\.\d{3}$/)]);
  await page.getByRole("searchbox").fill("billing");
  await cells(7).toEqual(["billing/1.jsonl", "billing/0.jsonl"]);
  await page.getByRole("button", { name: "Rows" }).press("Enter");
  await page.getByRole("checkbox").first().press("Space");
  await page.reload();
  await cells(7).toEqual(["billing/0.jsonl", "billing/1.jsonl"]);
  expect(await page.getByRole("checkbox").first().isChecked()).toBe(true);
  await page.goBack();
  await page.goBack();
  await cells(2).toHaveLength(50);
});

test("an experiment shows what differs, keeps apart what does not compare, and sees a new run", async () => {
  const { root, evaluate } = await site();
  const bleu = (tokenizer: string) => ({ experiment: "a/../b", metrics: [{ metric: "bleu", tokenizer }] });
  const strangers = ROWS.map((row) => ({ ...row, reference: `${row.reference} too` }));
  await evaluate(ROWS, { ...bleu("13a"), run: "one", prompt_template: "Say {group}" });
  await evaluate(ROWS.slice(10), { ...bleu("13a"), run: "two" });
  await evaluate(ROWS, { ...bleu("char"), run: "three" });
  await evaluate(strangers, { ...bleu("13a"), run: "four" });
  await evaluate(ROWS, { experiment: "other" });
  const page = await visit(`${root}/experiment?name=a%2F..%2Fb`, { within: root });
  const groups = () => Promise.all([1, 2, 3].map((n) => column(section(page, `Group ${n}`), 2)));

  await expect.poll(groups).toEqual([["four"], ["three"], ["two", "one"]]);
  expect(await section(page, "Group 3").locator("th").allTextContents()).toEqual(
    expect.arrayContaining(["dataset", "prompt_template"]),
  );
  expect(await column(section(page, "Signatures"), 3)).toEqual(["one, two, four", "three"]);
  await screenshot(page, "experiment");
  await page.setViewportSize(PHONE.viewport);
  expect(await scrollsSideways(page)).toBe(false);

  await page.clock.install();
  await page.reload();
  await section(page, "Signatures").waitFor();
  await evaluate(ROWS, { ...bleu("13a"), run: "five" });
  await expect
    .poll(() => page.clock.runFor(11_000).then(groups))
    .toEqual([["five", "two", "one"], ["four"], ["three"]]);
  await page.getByRole("figure", { name: "Trend of bleu" }).locator("circle").nth(1).click();
  await page.getByRole("heading", { name: "two" }).waitFor();
});

test("runs that Vertex's SDK logged get the radar and the bars, with long names in full", async () => {
  const { root, runtime } = await site();
  const long = "summarization_quality_of_the_answer";
  const names = ["a", "b"].map((end) => `gemini-flash-with-the-long-system-prompt-and-examples-${end}`);
  for (const [i, run] of names.entries()) {
    const metrics = {
      row_count: 10,
      "bleu/mean": 0.2 + i / 2,
      [`${long}_1/mean`]: 3 + i,
      [`${long}_2/mean`]: 4,
    };
    const parameters = { temperature: i };
    await recordLoggedRun(runtime, {
      id: `r${i}`,
      experiment: "e",
      run,
      startedAt: i,
      metrics,
      parameters,
      hasFailed: false,
    });
  }
  const page = await visit(`${root}/experiment?name=e`, { within: root });
  await expect.poll(() => column(section(page, "Runs"), 5)).toEqual(["0.700", "0.200"]);
  expect(await column(section(page, "Runs"), 8)).toEqual(["1", "0"]);
  for (const name of names) await page.getByLabel(`Compare ${name}`).check();
  await page.getByRole("button", { name: "Compare" }).click();

  const bars = page.getByRole("group", { name: "bleu" });
  await bars.getByText("0 to 1").waitFor();
  expect(await bars.locator(".bar").allTextContents()).toEqual([`–${names[0]}0.200`, `–${names[1]}0.700`]);
  expect(
    await bars
      .locator(".run-name")
      .first()
      .evaluate((name) => name.scrollWidth <= name.clientWidth),
  ).toBe(true);
  const radar = page.getByRole("figure", { name: "Radar chart" });
  expect(await radar.getByRole("listitem").allTextContents()).toEqual(["bleu", `${long}_1`, `${long}_2`]);
  await screenshot(page, "logged");
});

test("an unknown run is a page that says so", async () => {
  const { root } = await site();
  const page = await visit(`${root}/run?id=${encodeURIComponent(HOSTILE)}`, { within: root, allowed: /404/ });
  expect(await page.getByRole("status").textContent()).toContain("there is no run");
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByText("No run yet").waitFor();
  expect(await page.locator("main").textContent()).toMatch(
    /"reference": "Lima".*Copy the file into \S*inbox/s,
  );
});
