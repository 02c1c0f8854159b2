import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { afterAll, expect, test } from "vitest";
import { recordLoggedRun } from "../../../shared/runs/triggers/logged-run.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { startModelServer } from "../../fakes/model-server.ts";
import { times } from "../../support/results.ts";
import { column, PHONE, scrollsSideways, section, visit } from "./chromium.ts";
import { site } from "./site.ts";

const rating = {
  name: "rating",
  range: [1, 5],
  score: (row: any) => ({ score: 1 + (row.prompt.length % 5), explanation: "the verdict's reason" }),
};
const { root, evaluate, runtime } = await site({ settings: settingsOf({}, { metrics: [rating] }) }, afterAll);
const open = (id: string, query = "", options = {}) =>
  visit(`${root}/run?id=${id}${query}`, { within: root, ...options });

const LONG = "a long name ".repeat(6);
const TOPICS = ["de", "de ", `${LONG}one`, `${LONG}two`];
/** Over 3.5 MB, so that the report's file holds only a few of them. */
const ROWS = times(2000, (i) => ({
  id: `row-${i}`,
  topic: TOPICS[i % 4],
  prompt: `Question ${"x".repeat(i % 7)}`,
  response: i % 3 === 0 ? "Yes" : "no",
  reference: i % 500 === 1 ? undefined : i % 2 === 0 ? "yes" : "no",
  reward: i % 500 === 2 ? undefined : (i % 21) / 20,
  notes: "n".repeat(1800),
}));
const large = await evaluate(ROWS, {
  metrics: ["classification", { metric: "column", name: "gain", column: "reward", range: [0, 1] }, "rating"],
  slice_by: ["topic"],
});

const shows = (page: Page, total: string) =>
  page
    .locator(".rows[aria-busy=false] .pager")
    .getByText(new RegExp(`(^|of )${total} rows?$`))
    .waitFor();

test("every figure leads to as many rows as it says", async () => {
  const page = await open(large);
  await shows(page, "2,000");
  const links = await page
    .locator("a.to-rows")
    .evaluateAll((all) =>
      all.map((link) => [link.getAttribute("href")!, link.getAttribute("aria-label") ?? link.textContent!]),
    );
  const counted = links.flatMap(([href, text]) => {
    const [, rows] = /(?:^|: )([\d,]+)(?: rows?| failed)?$/.exec(text!) ?? [];
    return rows
      ? { where: new URL(href!, root).searchParams.getAll("where"), total: Number(rows.replace(",", "")) }
      : [];
  });
  expect(counted).toHaveLength(43);
  for (const { where, total } of counted) {
    const query = new URLSearchParams([["page_size", "1"], ...where.map((text) => ["where", text])]);
    const answer = await (await fetch(`${root}/v1/runs/${large}/rows?${query}`)).json();
    expect({ where, total: answer.total }).toEqual({ where, total });
  }

  const failures = section(page, "Failures");
  await expect.poll(() => column(failures, 4)).toEqual(["reference", "reward"]);
  expect(await column(section(page, "By topic"), 2)).toEqual(["1,000", "500", "500"]);
  await section(page, "By topic")
    .getByRole("link", { name: `${LONG}two` })
    .click();
  await shows(page, "500");
  await failures.getByRole("link").last().click();
  await shows(page, "4");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "JSONL" }).click(),
  ]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).id)).toEqual(["row-2", "row-502", "row-1002", "row-1502"]);
});

test("the view survives reload and Back, by keyboard alone, in the dark on a phone", async () => {
  const page = await open(large, "", { ...PHONE, colorScheme: "dark" });
  const rows = section(page, "Rows");
  await rows.getByRole("searchbox").fill("row-19");
  await shows(page, "111");
  await rows.getByRole("button", { name: "gain" }).press("Enter");
  await rows.locator("tbody button", { hasText: /^row-1911$/ }).waitFor();
  await shows(page, "111");
  await rows.locator("tbody button").last().press("Enter");
  await page.keyboard.press("ArrowRight");
  await rows.getByText("26 to 50 of 111 rows").waitFor();
  const title = await page.getByRole("dialog").getAttribute("aria-label");
  expect(title).toBe(`Row ${(await column(rows, 1))[0]}`);

  await page.reload();
  await page.getByRole("dialog", { name: title! }).getByText("26 of 111").waitFor();
  expect(await scrollsSideways(page)).toBe(false);
  await page.goBack();
  await rows.getByText("1 to 25 of 111 rows").waitFor();
  expect(await page.getByRole("dialog").count()).toBe(0);
  expect(await rows.locator("[aria-sort]").textContent()).toBe("gain");
  await page.goBack();
  await page.goBack();
  await shows(page, "2,000");
  expect(await rows.getByRole("searchbox").inputValue()).toBe("");
});

test("a person labels a sample blind, by keyboard, and then sees where the scores disagree", async () => {
  const page = await open(large, "&labels=rating");
  const [labels, dialog] = [section(page, "Labels"), page.getByRole("dialog")];
  const { sample } = await (await fetch(`${root}/v1/runs/${large}/labels?metric=rating`)).json();
  await labels.locator("button:enabled", { hasText: "Label a sample" }).press("Enter");
  for (let place = 0; place < 4; place++) {
    await dialog.getByText(`${place + 1} of 1,000`).waitFor();
    await dialog.getByText(ROWS[sample[place]]!.prompt.trim(), { exact: true }).waitFor();
    expect(await dialog.locator(".body").textContent()).not.toMatch(/verdict|rating|reward/);
    const { score } = rating.score(ROWS[sample[place]]);
    await page.keyboard.press(String(place === 3 ? 1 + (score % 5) : score));
  }
  await labels.locator(".tile", { hasText: "Labelled4" }).waitFor();
  expect(await dialog.locator("footer").textContent()).not.toMatch(/agreement|mean/);
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });

  await page.reload();
  await labels.getByText("the verdict's reason").waitFor();
  await labels.locator(".tile", { hasText: "Agreement75%" }).waitFor();
  expect(await column(labels, 1)).toEqual([`row-${sample[3]}`]);
  await labels.getByRole("button", { name: "Go on labelling" }).press("Enter");
  await dialog.getByText("5 of 1,000").waitFor();

  await page.route("**/labels", (route) => route.fulfill({ body: "cut off", status: 200 }), { times: 1 });
  await dialog.locator(".prose").first().waitFor();
  await page.keyboard.press("3");
  await dialog.getByText("Not stored yet: 1").waitFor();
  await dialog.getByRole("button", { name: "Try again" }).click();
  await labels.locator(".tile", { hasText: "Labelled5" }).waitFor();
});

test("a pair is labelled as A and B in a mixed order, by the judge's criteria, and stored by its true sides", async () => {
  await using judge = await startModelServer({ reply: () => '{"explanation":"Alike.","choice":"TIE"}' });
  const own = await site({ settings: settingsOf(judge.env) });
  const pairs = times(30, (i) => ({
    prompt: `Q${i}?`,
    response: `good ${i}`,
    baseline_model_response: `poor ${i}`,
  }));
  // The rate limit waits on the runtime's clock, which stands still unless it is moved.
  const ticking = setInterval(() => void own.runtime.clock.advance(100), 10);
  const id = await own.evaluate(pairs, { metrics: ["pairwise_fluency"] });
  clearInterval(ticking);
  const page = await visit(`${own.root}/run?id=${id}&label=1`, { within: own.root });
  const dialog = page.getByRole("dialog");
  const stored = async () => (await fetch(`${own.root}/v1/runs/${id}/labels?metric=pairwise_fluency`)).json();
  const { sample } = await stored();

  const keys = new Set<string>();
  let given = 0;
  for (; given < 10 || keys.size < 2; given++) {
    await dialog.getByText(`Q${sample[given]}?`).waitFor();
    const key = (await dialog.locator(".pair .prose").first().textContent())!.startsWith("good") ? "a" : "b";
    keys.add(key);
    await page.keyboard.press(key);
  }
  await dialog.getByText(/agreement 0% on 1\d/).waitFor();
  expect(await dialog.locator("h3").allTextContents()).toEqual(["criteria", "prompt", "A", "B"]);
  await expect
    .poll(async () => (await stored()).labels.map(({ label }: any) => label))
    .toEqual(times(given, () => 1));
});

test("a typed condition narrows the rows", async () => {
  const page = await open(large, "&where=topic=de");
  await page.getByRole("textbox", { name: "Add a condition" }).fill("id=row-4");
  await page.keyboard.press("Enter");
  await shows(page, "1");
  expect(new URL(page.url()).searchParams.getAll("where")).toEqual(["topic=de", "id=row-4"]);
});

test("turns, steps and passages read as such, and a diff agrees with the score", async () => {
  const call = (input: object) => ({ tool_name: "book", tool_input: input });
  const messages = [
    { role: "user", content: "Book the lock." },
    {
      role: "assistant",
      tool_calls: [
        { id: "1", type: "function", function: { name: "book", arguments: '{"hour":9,"day":"Mon"}' } },
      ],
    },
    { role: "tool", tool_call_id: "1", content: "booked" },
    { role: "assistant", content: "Paris\n" },
  ];
  const id = await evaluate(
    [
      { messages, reference: "Paris", reference_trajectory: [call({ day: "Mon", hour: 9 })] },
      {
        messages,
        reference: "Paris\n",
        reference_trajectory: [call({ hour: 8, day: "Mon" })],
        context: ["one", "two"],
      },
    ],
    { metrics: ["exact_match", "trajectory_exact_match"] },
  );
  const page = await open(id, "&row=1");
  const dialog = page.getByRole("dialog");
  await dialog.waitFor();
  expect(await dialog.locator(".turns li").allTextContents()).toEqual([
    "userBook the lock.",
    'assistantbook {"day":"Mon","hour":9}returns booked',
  ]);
  expect(await dialog.locator("ins, del").allTextContents()).toEqual(["↵\n"]);
  await page.keyboard.press("ArrowRight");
  await dialog.getByRole("listitem").filter({ hasText: /^two$/ }).waitFor();
  expect(await dialog.locator("ins, del").allTextContents()).toEqual(["hour: 8", "hour: 9"]);
});

test("a page says that its run is a sample, and that its result is gone", async () => {
  const id = await evaluate(ROWS.slice(0, 100), { metrics: ["rating"], sample: 30 });
  const page = await open(id);
  await page.getByText("a sample of 30 of 100 rows").waitFor();
  await shows(page, "30");

  const results = runtime.bucket("results");
  for (const { name } of await Array.fromAsync(results.list("")))
    if (name.includes(id)) await results.delete(name);
  await page.reload();
  await page.getByText("The result is gone").waitFor();
  expect(await page.locator(".title").textContent()).not.toContain("succeeded");
});

test("a run that Vertex AI's SDK logged shows its figures, and is not taken for a removed one", async () => {
  const metrics = { row_count: 5, "bleu/mean": 0.25 };
  const id = "a123456789abcdef";
  await recordLoggedRun(runtime, {
    id,
    experiment: "e",
    run: "r",
    startedAt: 0,
    parameters: {},
    metrics,
    hasFailed: false,
  });
  const page = await open(id);
  expect(await section(page, "Metrics").locator("td").allTextContents()).toEqual(["bleu/mean", "0.250"]);
  expect(await page.getByRole("status").count()).toBe(0);
});
