import { expect, test } from "vitest";
import { eventually, jsonl, workspace } from "../../support/workspace.ts";
import { column, HOSTILE, PHONE, scrollsSideways, section, visit } from "./chromium.ts";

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
