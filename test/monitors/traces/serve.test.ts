import { expect, test } from "vitest";
import { exportOf, turn } from "../../support/otlp.ts";
import { eventually, workspace } from "../../support/workspace.ts";

test("after kill -9 the spans that were acknowledged join the rest of their traces, and each counts once", async () => {
  const { serve, write } = workspace();
  write(
    ".evalweir/inbox/monitors/bot/evalweir.yaml",
    `metrics: [{ metric: column, column: input_tokens, name: tokens }]\nmonitor: { trace_quiet: 1s }`,
  );
  const post = async (url: string, spans: object[]) => {
    const init = { method: "POST", headers: { "content-type": "application/json" } };
    const response = await fetch(`${url}/v1/monitors/bot/v1/traces`, {
      ...init,
      body: JSON.stringify(exportOf(spans)),
    });
    expect(response.status).toBe(200);
  };
  const now = Date.now();
  const turns = Array.from({ length: 20 }, (_, i) => turn(i, "{}", now));
  const first = await serve();
  await Promise.all(turns.map((spans) => post(first.url, spans.slice(0, 2))));
  first.child.kill("SIGKILL");
  await first.ended;

  const { url } = await serve();
  await Promise.all(turns.map((spans) => post(url, spans.slice(1))));
  const view = await eventually(async () => {
    const seen: any = await (await fetch(`${url}/v1/monitors/bot`)).json();
    return seen.events.scored + seen.events.failed >= turns.length && seen;
  });
  expect(view.events).toMatchObject({ scored: 20, failed: 0, duplicates: 0 });
  expect(view.windows[0].summary_metrics["tokens/mean"]).toBe(200);
}, 180_000);
