/** The lists, a comparison and a monitor in Chromium, through the api function on the emulators. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { changedRuns } from "../support/changed-runs.ts";
import { jsonl } from "../support/workspace.ts";
import { column, section, visit } from "../web/browser/chromium.ts";
import { type Deployment, startDeployment } from "./deployment.ts";

const HOUR = 3_600_000;
let cloud: Deployment;
beforeAll(async () => void (cloud = await startDeployment()));
afterAll(() => cloud?.stop());

test("runs found by their folder are compared, and a slice leads to its worse rows", async () => {
  await changedRuns(async (rows, spec: any) => {
    await cloud.upload(`nightly/${spec.run}.evalweir.yaml`, JSON.stringify({ ...spec, experiment: "e" }));
    await cloud.upload(`nightly/${spec.run}.jsonl`, jsonl(rows));
    return (await cloud.endOf(`nightly/${spec.run}.jsonl`, 180_000)).data.summary.run.id;
  });
  const page = await visit(`${cloud.api}/?search=nightly`, { within: cloud.api });
  await page.getByRole("link", { name: "e", exact: true }).first().click();
  await page.getByRole("figure", { name: "Trend of exact_match" }).waitFor();
  for (const run of ["old", "new"]) await page.getByLabel(`Compare ${run}`).check();
  await page.getByRole("button", { name: "Compare" }).click();
  await section(page, "By topic").getByRole("link", { name: "433 worse" }).click();
  await section(page, "Changed rows").getByText("1 to 25 of 433 rows").waitFor();
}, 400_000);

test("a monitor's range of time and its open window lead to the events", async () => {
  await cloud.upload("monitors/bot/evalweir.yaml", "metrics: [exact_match]");
  const now = Date.now();
  const events = [0, 1, 2].map((id) => ({ id, timestamp: now - id * HOUR, response: "a", reference: "a" }));
  await fetch(`${cloud.api}/v1/monitors/bot/events`, { method: "POST", body: jsonl(events) });
  await cloud.until(
    async () => ((await (await fetch(`${cloud.api}/v1/monitors/bot`)).json()) as any).events.scored === 3,
  );

  const until = new Date(Math.floor(now / HOUR) * HOUR).toISOString();
  const page = await visit(`${cloud.api}/monitor?name=bot&until=${until}`, { within: cloud.api });
  const ids = expect.poll(() => column(section(page, "Events"), 1), { timeout: 20_000 });
  await ids.toEqual(["2", "1"]);
  await page.getByLabel("Period").selectOption("Last day");
  await ids.toEqual(["2", "1", "0"]);
  await section(page, "Windows").getByRole("link").nth(2).waitFor();
  await section(page, "Windows").getByRole("link").first().click();
  await ids.toEqual(["0"]);
});
