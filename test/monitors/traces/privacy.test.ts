import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { workspace } from "../../support/workspace.ts";
import { KEY, traced } from "./harness.ts";

const SECRET = '"zebrasecret"';
const redact = (row: object) => JSON.parse(JSON.stringify(row).replaceAll("zebrasecret", "hidden"));

test.each([
  ["store_text: false", { store_text: false }, {}],
  ["redact", {}, { redact }],
])("with %s, waiting spans are unreadable, and are scored by another process", async (_, options, code) => {
  const bot = await traced(options, code, KEY);
  await bot.export(bot.turn("a", SECRET, { "user.name": "zebrasecret" }));
  expect(await bot.stored()).not.toContain("zebrasecret");
  bot.runtime.state = new ProcessState();
  expect((await bot.after(30)).windows[0]!.summary_metrics).toMatchObject({ "json_valid/mean": 1 });
  await bot.rows();
  expect((await bot.stored()) + bot.everWritten.join()).not.toContain("zebrasecret");
});

test("in the cloud such a monitor refuses spans without a key, and a changed key fails their traces", async () => {
  const refused = await (await traced({ store_text: false })).export((await traced()).turn("a"));
  expect([refused.status, await refused.json()]).toEqual([
    400,
    { code: 3, message: expect.stringContaining("EVALWEIR_SPAN_KEY") },
  ]);

  const env = { ...KEY };
  const bot = await traced({ store_text: false }, {}, env);
  await bot.export(bot.turn("a"));
  env.EVALWEIR_SPAN_KEY += "!";
  bot.runtime.state = new ProcessState();
  expect(await bot.after(30)).toMatchObject({ events: { scored: 0 }, failures: { expired: 1 } });
});

test("on one machine the key is made once, outside the home, for its owner alone", async () => {
  const { path, folder } = workspace();
  const bot = await traced({ store_text: false }, {}, { HOME: folder });
  bot.runtime.profile.home = path("home");
  await bot.export(bot.turn("a"));
  expect(statSync(path(".local/state/evalweir/span-key")).mode & 0o777).toBe(0o600);
  bot.runtime.state = new ProcessState();
  expect((await bot.after(30)).events.scored).toBe(1);
});

test.each([
  ["the retention ends", async () => {}],
  [
    "store_text is turned off",
    (bot: any) => bot.define({ metrics: ["json_valid"], monitor: { store_text: false } }),
  ],
])("when %s, the sweep erases waiting spans, and their trace fails", async (when, change) => {
  const bot = await traced(when.includes("retention") ? { retention: "1m" } : {});
  await bot.export(bot.turn("a", SECRET).slice(0, 3));
  expect(await bot.stored()).toContain("zebrasecret");
  await change(bot);
  await bot.pass(60_000);
  expect(await bot.stored()).not.toContain("zebrasecret");
  expect(await bot.after(300)).toMatchObject({ events: { scored: 0 }, failures: { expired: 1 } });
});

test("a row's retention counts from its trace's first span", async () => {
  const bot = await traced({ retention: "10m" });
  await bot.export(bot.turn("a", SECRET).slice(0, 3));
  expect((await bot.after(300)).events.scored).toBe(1);
  await bot.pass(299_000);
  expect(await bot.stored()).not.toContain("zebrasecret");
});
