import { expect, test } from "vitest";
import { TOPICS } from "../../../shared/scoring/topics.ts";
import { Refusal } from "../../../shared/util/errors.ts";
import { fakeMetric } from "../../fakes/metrics.ts";
import { answers, monitored } from "../../monitors/harness.ts";
import { eventually, jsonl, workspace } from "../../support/workspace.ts";
import { column, HOSTILE, PHONE, screenshot, scrollsSideways, section, visit } from "./chromium.ts";
import { serveApp } from "./site.ts";

const HOUR = 3_600_000;
const SPEC = { metrics: ["exact_match"], monitor: { alerts: [{ metric: "exact_match", baseline: 0.9 }] } };

test("a monitor shows its trend, its baseline and its alert", async () => {
  const { write, serve } = workspace();
  write(".evalweir/inbox/monitors/answers/evalweir.json", JSON.stringify(SPEC));
  write(".evalweir/inbox/monitors/typo/evalweir.json", JSON.stringify({ metrics: [HOSTILE] }));
  const { url } = await serve();
  const now = Date.now();
  for (const [hour, right] of [90, 92, 10].entries()) {
    const events = Array.from({ length: 100 }, (_, i) => ({
      id: `${hour} ${i} <marquee>`,
      timestamp: new Date(now - (2 - hour) * HOUR).toISOString(),
      response: (i * 37) % 100 < right ? "yes" : "no",
      reference: "yes",
    }));
    await fetch(`${url}/v1/monitors/answers/events`, { method: "POST", body: jsonl(events) });
  }
  await eventually(
    async () => (await (await fetch(`${url}/v1/monitors/answers`)).json()).events.scored === 300,
  );

  const page = await visit(`${url}/monitors`, { within: url, ...PHONE });
  expect(await column(page.locator("main"), 2)).toEqual(["active", "broken"]);
  expect((await column(page.locator("main"), 3))[0]).toBe("1 open alert");
  await page.getByRole("link", { name: "typo" }).click();
  expect(await page.getByRole("status").textContent()).toContain("<marquee>");
  await page.goBack();
  await page.getByRole("link", { name: "answers" }).click();

  const trend = page.getByRole("figure", { name: "Trend of exact_match" });
  await trend.getByText("baseline 0.900").waitFor();
  expect(await trend.locator("circle").count()).toBe(3);
  expect(await section(page, "Alerts").locator("tbody").textContent()).toMatch(
    /^opendriftexact_match.*<marquee>/,
  );
  expect(await scrollsSideways(page)).toBe(false);
  const windows = section(page, "Windows");
  expect(await column(windows, 4)).toEqual(["0.100", "0.920", "0.900"]);
  await windows.getByRole("button", { name: "exact_match" }).click();
  await expect.poll(() => column(windows, 4)).toEqual(["0.100", "0.900", "0.920"]);
});

test("a monitor shows its duplicates, and short windows to the second", async () => {
  const { write, serve } = workspace();
  write(".evalweir/inbox/monitors/quick/evalweir.yaml", "metrics: [exact_match]\nmonitor: { window: 10s }");
  const { url } = await serve();
  const minute = new Date(Date.now() - HOUR).setUTCSeconds(0, 0);
  const events = [0, 1, 2].map((id) => ({
    id,
    timestamp: minute + id * 10_000,
    response: "a",
    reference: "a",
  }));
  for (const sent of [events, events.slice(1)]) {
    await fetch(`${url}/v1/monitors/quick/events`, { method: "POST", body: jsonl(sent) });
  }

  const page = await visit(`${url}/monitor?name=quick`, { within: url, ...PHONE });
  expect(await page.locator(".tile", { hasText: "Duplicates" }).textContent()).toMatch(/^Duplicates2\D/);
  expect(new Set(await column(section(page, "Windows"), 1)).size).toBe(3);
  expect(await scrollsSideways(page)).toBe(false);
});

test("a replayed week has a dated axis, its gap, its alert at the fall, and links to the events", async () => {
  const spec = { ...SPEC, slice_by: ["topic"], monitor: { ...SPEC.monitor, retention: "30d" } };
  const { runtime, clock, send, define } = await monitored(spec);
  const start = Math.floor(clock.now() / HOUR) * HOUR;
  await clock.advance(168 * HOUR);
  for (let hour = 0; hour < 168; hour++) {
    const extra = {
      timestamp: new Date(start + hour * HOUR).toISOString(),
      topic: hour % 2 ? "odd" : "even",
    };
    if (hour < 20 || hour >= 30) await send(answers(10, hour < 84 ? 0.9 : 0.2, extra));
  }
  await send([{ id: "live", response: "yes", topic: "odd" }, ...answers(2, 1, { topic: "even" })]);
  const { root } = await serveApp(runtime);
  const page = await visit(`${root}/monitor?name=bot`, { within: root, timezoneId: "UTC", locale: "en-US" });
  const [trend, events] = [
    page.getByRole("figure", { name: "Trend of exact_match" }),
    section(page, "Events"),
  ];
  const circles = expect.poll(() => trend.locator("circle").count());
  await circles.toBe(48);
  await page.getByRole("link", { name: "Earlier windows" }).waitFor();
  await page.getByLabel("Period").selectOption("Last 30 days");
  await circles.toBe(159);
  expect(await trend.locator(".link").count()).toBe(157);
  expect((await trend.locator(".tick").allTextContents()).join()).toMatch(/^(\w{3} \d+,?){3,}$/);
  expect(Number.parseFloat((await trend.locator("line.flag").getAttribute("x1"))!)).toBeCloseTo(50, -0.5);
  await events.getByText("of 1,583 rows").waitFor();
  await screenshot(page, "monitor");

  await section(page, "By topic").getByRole("link", { name: "odd" }).click();
  await events.getByText("of 791 rows").waitFor();
  expect(await section(page, "Failures").textContent()).toContain("reference");
  await section(page, "Failures").getByRole("link", { name: "1" }).click();
  await expect.poll(() => column(events, 1)).toEqual(["live"]);
  await trend.locator("circle").first().click();
  await events.getByText("10 rows", { exact: true }).waitFor();
  await section(page, "Windows").getByRole("link").first().press("Enter");
  await events.getByText("3 rows", { exact: true }).waitFor();
  await page.goBack();
  await page.reload();
  await events.getByText("10 rows", { exact: true }).waitFor();

  const evidence = section(page, "Alerts")
    .getByRole("link", { name: /^e\d+$/ })
    .first();
  const id = await evidence.textContent();
  await evidence.press("Enter");
  await page.getByRole("dialog", { name: `Row ${id}` }).waitFor();
  await page.keyboard.press("Escape");
  await page.getByLabel("To", { exact: true }).fill(new Date(start + 5 * HOUR).toISOString().slice(0, 16));
  await page.keyboard.press("Enter");
  await circles.toBe(5);

  await define({ ...spec, monitor: { alerts: [{ metric: "exact_match", baseline: 0.1 }] } });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize(PHONE.viewport);
  await page.reload();
  await expect.poll(() => column(section(page, "Alerts"), 1)).toEqual(["closedits rule was changed"]);
  expect(await scrollsSideways(page)).toBe(false);
  await screenshot(page, "monitor-phone");
});

test("the first reason for a code that metrics share is that of the chosen window", async () => {
  const { runtime, clock, send } = await monitored({ metrics: ["exact_match", "bleu"] });
  await send([{ id: "earlier", response: "yes" }]);
  await clock.advance(HOUR);
  await send([{ id: "later", reference: "yes" }]);
  const { root } = await serveApp(runtime);
  const page = await visit(`${root}/monitor?name=bot`, { within: root });
  const reason = expect.poll(async () => (await column(section(page, "Failures"), 4))[0]);
  const windows = section(page, "Windows").locator("td:first-child a");
  await windows.last().click();
  await reason.toContain("reference");
  await windows.first().click();
  await reason.toContain("response");
});

test("a monitor whose events wait for a model says so", async () => {
  const { runtime, define, post, waiting, handle } = await monitored({ metrics: ["exact_match"] });
  const score = () => Promise.reject(new Refusal("unreachable", "down"));
  runtime.settings.customMetrics.push(fakeMetric("judged", { kind: "model", score }));
  await define({ metrics: ["judged"] });
  await post(answers(3));
  for (let next; (next = waiting.shift());) if (next.topic !== TOPICS.waitingEvents) await handle(next);
  const { root } = await serveApp(runtime);
  const page = await visit(`${root}/monitor?name=bot`, { within: root });
  expect(await page.getByRole("status").textContent()).toMatch(
    /^Events are waiting for a model.*unreachable/,
  );
  expect(await page.locator(".facts").textContent()).toMatch(/^Last event/);
});
