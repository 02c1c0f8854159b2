import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startModelServer } from "../fakes/model-server.ts";
import { eventually, filesWith, jsonl, workspace } from "../support/workspace.ts";
import { answers } from "./harness.ts";

const EXAMPLE = join(import.meta.dirname, "../../examples/monitoring");
const specOf = (name: string) => `.evalweir/inbox/monitors/${name}/evalweir.yaml`;
const post = (url: string, events: object[], name = "bot") =>
  fetch(`${url}/v1/monitors/${name}/events`, { method: "POST", body: jsonl(events) });
const viewOnce = (url: string, ready: (view: any) => unknown, name = "bot") =>
  eventually(async () => {
    const view: any = await (await fetch(`${url}/v1/monitors/${name}`)).json();
    return ready(view) && view;
  });

test("the example's bad release raises an alert, in the view, the notifications and the log", async () => {
  const { serve, write, read } = workspace();
  const { url, output } = await serve();
  expect((await post(url, answers(1), "support-bot")).status).toBe(404);
  write(specOf("support-bot"), readFileSync(join(EXAMPLE, "evalweir.yaml")));
  await promisify(execFile)(process.execPath, [join(EXAMPLE, "app.ts"), url]);

  const view = await viewOnce(url, ({ events }) => events.scored === 400, "support-bot");
  expect(view.alerts).toMatchObject([{ kind: "drift", metric: "well_formed", state: "open" }]);
  await eventually(() => output.stderr.includes("ERROR alert opened"));
  expect(JSON.parse(read(".evalweir/notifications.jsonl"))).toMatchObject({
    type: "evalweir.alert.opened",
    data: view.alerts[0],
  });
  expect(await (await fetch(`${url}/v1/monitors`)).json()).toMatchObject({
    monitors: [{ name: "support-bot", open_alerts: 1 }],
  });
}, 180_000);

test("after kill -9 every acknowledged event is counted, and sending all again counts none twice", async () => {
  const { serve, write } = workspace();
  write(specOf("bot"), "metrics: [bleu]");
  const first = await serve();
  const sent: object[] = [];
  let acknowledged = 0;
  async function sendUntilKilled(size: number) {
    for (;;) {
      const events = answers(size);
      sent.push(...events);
      if ((await post(first.url, events).catch(() => undefined))?.status !== 202) return;
      if ((acknowledged += size) > 3000) first.child.kill("SIGKILL");
    }
  }
  await Promise.all([1, 1, 1, 7, 100, 600].map(sendUntilKilled));
  await first.ended;

  const { url } = await serve();
  const { events } = await viewOnce(url, (view) => view.events.scored >= acknowledged);
  expect(events.scored).toBeLessThanOrEqual(sent.length);
  await post(url, sent);
  const view = await viewOnce(
    url,
    ({ events: { scored, duplicates } }) => scored === sent.length && duplicates >= acknowledged,
  );
  expect(view.windows.reduce((sum: number, window: any) => sum + window.summary_metrics.row_count, 0)).toBe(
    sent.length,
  );
});

test("events that wait for a judge are acknowledged at once, pushed back past a limit, and survive kill -9", async () => {
  let hang = true;
  await using judge = await startModelServer({
    reply: () => ({ hang, text: '{"explanation":"Fine.","score":4}' }),
  });
  const { serve, write } = workspace(judge.env);
  write(specOf("bot"), "metrics: [fluency]\njudge: { samples: 1 }");
  const first = await serve();
  const large = () => answers(1, 1, { prompt: "Well?", trace: "x".repeat(5 << 20) });
  let acknowledged = 0;
  let answer;
  while ((answer = await post(first.url, large())).status === 202) acknowledged++;
  expect([acknowledged, answer.status, answer.headers.get("retry-after")]).toEqual([7, 429, "1"]);
  first.child.kill("SIGKILL");
  await first.ended;

  hang = false;
  const { url } = await serve();
  expect((await viewOnce(url, ({ events }) => events.scored + events.failed >= 7)).events).toMatchObject({
    scored: 7,
    failed: 0,
  });
});

test("no file of the home holds an event's text once the retention has passed, or ever without store_text", async () => {
  await using judge = await startModelServer({
    reply: ({ prompt }) => JSON.stringify({ explanation: prompt, score: 4 }),
  });
  const { serve, write, path } = workspace(judge.env);
  const spec = "metrics: [fluency, classification]\njudge: { samples: 1 }\nslice_by: [prompt]\nmonitor: ";
  write(specOf("brief"), `${spec}{ window: 1s, retention: 5s }`);
  write(specOf("blind"), `${spec}{ window: 1s, store_text: false }`);
  const { url, output } = await serve();
  const about = (text: string) => answers(20, 1, { prompt: text, response: text });
  await Promise.all([post(url, about("briefsecret"), "brief"), post(url, about("blindsecret"), "blind")]);
  await viewOnce(url, ({ windows }) => windows[0]?.output, "blind");
  expect(filesWith("blindsecret", path(".evalweir"))).toEqual([]);

  await viewOnce(url, ({ windows }) => windows[0]?.erased, "brief");
  await expect.poll(() => filesWith("briefsecret", path(".evalweir")), { timeout: 10_000 }).toEqual([]);
  expect(output.stderr).not.toContain("secret");
  expect((await viewOnce(url, Boolean, "brief")).windows[0].summary_metrics["fluency/mean"]).toBe(4);
});

test("an event that loops, allocates or lets an error escape fails alone, and holds up no other monitor", async () => {
  const { serve, write, path } = workspace({
    EVALWEIR_ROW_SECONDS: "3600",
    EVALWEIR_METRIC_MEGABYTES: "200",
  });
  const settings = write(
    "settings.mjs",
    `import { existsSync } from "node:fs";
     export const metrics = { fragile({ id }) {
       while (id === "loops" && !existsSync(${JSON.stringify(path("go"))}));
       for (const hoard = []; id === "allocates" || id === "loops"; ) hoard.push(Buffer.alloc(1e6, 1));
       if (id === "rejects") Promise.reject(new Error("stray"));
       return 1;
     } };`,
  );
  write(specOf("bot"), "metrics: [fragile]");
  write(specOf("other"), "metrics: [fragile, bleu]");
  const { url } = await serve(["--settings", settings]);
  await post(url, [...["loops", "allocates", "rejects"].map((id) => ({ id })), ...answers(3)]);
  await post(url, answers(2), "other");
  await viewOnce(url, ({ events }) => events.scored === 2, "other");
  write("go", "");
  expect(await viewOnce(url, ({ events }) => events.failed)).toMatchObject({
    events: { scored: 3 },
    failures: { poisonous_row: 3 },
  });
});

test("a built-in metric that takes long on one event holds up no other monitor", async () => {
  const { serve, write } = workspace({ EVALWEIR_ROW_SECONDS: "3600" });
  for (const name of ["bot", "other"]) write(specOf(name), "metrics: [rouge_l_sum]");
  const { url } = await serve();
  const text = (step: number) =>
    Array.from({ length: 150_000 }, (_, i) => `w${(i * step) % 997}${i % 15 ? "" : "\n"}`).join(" ");
  const slow = post(url, [{ response: text(3), reference: text(7) }]).then(
    () => "slow",
    () => "ended",
  );
  async function others() {
    for (let request = 0; request < 5; request++)
      expect((await post(url, answers(1), "other")).status).toBe(202);
    return "others";
  }
  expect(await Promise.race([slow, others()])).toBe("others");
});
