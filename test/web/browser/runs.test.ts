import { expect, test } from "vitest";
import { sentencePairs } from "../../support/rows.ts";
import { column, HOSTILE, PHONE, scrollsSideways, section, visit } from "./chromium.ts";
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
  await section(page, "Trend").waitFor();
  expect(await page.locator("h1").textContent()).toBe(HOSTILE);
});

test("a run in progress refreshes, in the list and on its page, and keeps what was typed", async () => {
  const { root, start, drain } = await site();
  const id = await start(ROWS, { run: "slow" });
  const [list, run] = [await visit(root), await visit(`${root}/run?id=${id}`)];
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

test("an experiment shows templates and signatures, and its trend breaks where a signature changes", async () => {
  const { root, evaluate } = await site();
  const bleu = (tokenizer: string) => ({ experiment: "a/../b", metrics: [{ metric: "bleu", tokenizer }] });
  await evaluate(ROWS, { ...bleu("13a"), run: "one", prompt_template: "Say {group}" });
  await evaluate(ROWS.slice(10), { ...bleu("13a"), run: "two" });
  await evaluate(ROWS, { ...bleu("char"), run: "three" });
  await evaluate(ROWS, { experiment: "other" });
  const page = await visit(`${root}/experiment?name=a%2F..%2Fb`, { within: root });

  expect(await column(section(page, "Runs"), 2)).toEqual(["three", "two", "one"]);
  expect((await column(section(page, "Runs"), 6))[2]).toBe("Say {group}");
  expect(await column(section(page, "Signatures"), 3)).toEqual(["one, two", "three"]);
  const trend = page.getByRole("figure", { name: "Trend of bleu" });
  expect([await trend.locator("circle").count(), await trend.locator(".link").count()]).toEqual([3, 1]);
  await trend.locator("circle").nth(1).click();
  await page.getByRole("heading", { name: "two" }).waitFor();
});

test("an unknown run is a page that says so", async () => {
  const { root } = await site();
  const page = await visit(`${root}/run?id=${encodeURIComponent(HOSTILE)}`, { within: root, allowed: /404/ });
  expect(await page.getByRole("status").textContent()).toContain("there is no run");
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByText("No run yet").waitFor();
});
