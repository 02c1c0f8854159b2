import { describe, expect, onTestFinished, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { AsyncMetric, Services } from "../../../shared/metrics/metric.ts";
import { ModelSession } from "../../../shared/models/session.ts";
import { readModelSettings } from "../../../shared/models/settings.ts";
import { planInference } from "../../../shared/scoring/inference.ts";
import { systemClock } from "../../../shared/util/clock.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { createMemoryBackend } from "../../fakes/memory-backend.ts";
import { type ModelServerOptions, startModelServer } from "../../fakes/model-server.ts";
import { cells, choose, createMetric, fenced, rate } from "./harness.ts";

/** A server, and runs against it that share one cache. */
async function deploy(reply: ModelServerOptions["reply"]) {
  const server = await startModelServer({ reply });
  onTestFinished(server.close);
  const { store } = createMemoryBackend({ clock: systemClock });
  let runs = 0;

  async function run<T>(work: (services: Services) => Promise<T>) {
    const id = `run-${runs++}`;
    const { signal } = new AbortController();
    const models = new ModelSession({
      state: new ProcessState(),
      store,
      clock: systemClock,
      settings: readModelSettings(server.env),
      account: id,
      generationScope: id,
      budget: { usd: 25, maxCalls: 10_000 },
      cache: { read: true, write: true },
      signal,
    });
    return work({ models, signal } as Services).finally(() => models.close());
  }

  const judge = (metric: AsyncMetric, rows: object[]) =>
    run((services) =>
      Promise.all(
        rows.map((row, index) => metric.score(new Row({ ...row }, index), services).catch((error) => error)),
      ),
    );
  return { calls: server.calls, run, judge };
}

describe.each(["gemini-judge", "openai:judge"])("through the SDK of %s", (model) => {
  const defaults = { model, rpm: 600_000 };
  const fluency = createMetric("fluency", {}, defaults);

  test("a row arrives as written, and a second run asks only about what changed", async () => {
    const { calls, judge } = await deploy(() => rate(4));
    const row = { prompt: "Explain {response} and {{ depth }}", response: "{% if %} costs $& or ${x} {" };
    expect(await judge(fluency, [row])).toMatchObject([{ score: 4 }]);
    expect(["prompt", "response"].map((tag) => fenced(calls[0]!.prompt, tag))).toEqual([
      row.prompt,
      row.response,
    ]);
    expect(calls[0]!.responseSchema.required).toEqual(["explanation", "score"]);
    expect(await judge(fluency, [row, cells])).toMatchObject([{ score: 4 }, { score: 4 }]);
    expect(calls.map(({ prompt }) => prompt.includes(cells.response))).toEqual([false, false, true, true]);
  });

  test("a reply of no use fails its own row, and never becomes a score", async () => {
    const replies = [
      rate(5),
      `Hello!\n\`\`\`json\n${rate(3)}\n\`\`\``,
      "",
      "{- first I read the answer, which seems sound}",
      rate(9),
      { text: '{"score":4,"explanation":"The first half is', truncated: true },
      { blocked: true },
    ];
    const { judge } = await deploy(({ prompt }) => replies[Number(fenced(prompt, "response"))]!);
    const outcomes = await judge(
      fluency,
      replies.map((_, response) => ({ prompt: "?", response })),
    );
    expect(outcomes.map(({ score, code }) => score ?? code)).toEqual([
      5,
      3,
      "unreadable_reply",
      "unreadable_reply",
      "out_of_range",
      "truncated",
      "blocked",
    ]);
  });

  test("an unreadable reply is asked for again", async () => {
    let replies = 0;
    const { judge } = await deploy(() => (replies++ < 2 ? "Let me think." : rate(2)));
    expect(await judge(fluency, [cells])).toMatchObject([{ score: 2 }]);
  });

  test("each explanation sits on its own row when earlier rows are answered later", async () => {
    const { judge } = await deploy(({ prompt }) => {
      const marker = fenced(prompt, "response")!;
      return { text: rate(4, marker), latencyMs: 50 - Number(marker) };
    });
    const markers = Array.from({ length: 50 }, (_, place) => String(place));
    const verdicts = await judge(
      fluency,
      markers.map((response) => ({ prompt: "?", response })),
    );
    expect(verdicts.map(({ details }) => details.explanation)).toEqual(markers);
  });

  test("generated responses are compared in both orders", async () => {
    const { run } = await deploy(({ prompt, responseSchema }) =>
      responseSchema ? choose(fenced(prompt, "response_a") === "re: new Hi" ? "A" : "B") : `re: ${prompt}`,
    );
    const spec = { ...defaults, prompt_template: "new {prompt}", baseline_prompt_template: "old {prompt}" };
    const row = new Row({ prompt: "Hi" });
    const verdict = await run(async (services) => {
      await planInference(spec)!.fill(row, services);
      return createMetric("pairwise_fluency", {}, defaults).score(row, services);
    });
    expect(verdict).toMatchObject({ score: 1, details: { pairwise_choice: "CANDIDATE" } });
  });
});
