import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { FakeRequest, ModelServerOptions } from "../fakes/model-server.ts";
import { agreeable, choice, library, rating } from "../library/support.ts";
import { comparable } from "../support/rows.ts";
import { jsonl } from "../support/workspace.ts";

const rows = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ id, prompt: `Question ${id}?`, response: `Answer ${id}.` }));
const questions = (count: number) => rows(count).map(({ id, prompt }) => ({ id, prompt }));
const idOf = ({ prompt }: FakeRequest) => Number(/Question (\d+)/.exec(prompt)![1]);
const tableOf = ({ run }: any) => JSON.parse(readFileSync(`${run.output}/result.json`, "utf8")).metrics_table;

describe.each([
  { api: "gemini", prefix: "gemini-", key: "GEMINI_API_KEY" },
  { api: "openai", prefix: "openai:", key: "OPENAI_API_KEY" },
])("over the $api wire format", ({ api, prefix, key }) => {
  const judge = { model: `${prefix}judge`, samples: 1, rpm: 60_000 };
  const [candidate, baseline] = [`${prefix}new`, `${prefix}old`];
  const price = { input: 1, output: 1 };
  const env = { EVALWEIR_PRICES: JSON.stringify({ [judge.model]: price, [candidate]: price }) };

  async function setUp(dataset: object[], spec: object, options?: ModelServerOptions) {
    const { space, calls } = await library(options);
    space.write("a.jsonl", jsonl(dataset));
    space.write("a.evalweir.yaml", JSON.stringify({ metrics: ["fluency"], judge, ...spec }));

    /** The command's outcome, with the calls that it made. */
    async function run(...args: string[]) {
      const before = calls.length;
      const ended = await space.evaluate(["a.jsonl", ...args], { env });
      expect(calls.map((call) => call.api)).toEqual(calls.map(() => api));
      return { ...ended, calls: calls.slice(before) };
    }

    /** Drops the dataset and its spec into the inbox of a running server. */
    async function drop(name: string) {
      space.write(`.evalweir/inbox/${name}.evalweir.yaml`, space.read("a.evalweir.yaml"));
      space.write(`.evalweir/inbox/${name}.jsonl`, space.read("a.jsonl"));
      return space.awaitJson(`.evalweir/results/${name}.jsonl/latest.json`);
    }
    return { ...space, calls, run, drop };
  }

  test("--dry-run calls nothing, shows a prompt, and comes near the real calls and tokens", async () => {
    const dataset = questions(30).map((row) => ({ ...row, manual: "Open the sluice first. ".repeat(40) }));
    const spec = { model: candidate, prompt_template: "{manual} {prompt}", judge: { ...judge, samples: 3 } };
    const disagreed = new Set<number>();
    const { cli, run, calls } = await setUp(dataset, spec, {
      reply(request) {
        if (!request.responseSchema) return "word ".repeat(320);
        const id = idOf(request);
        return rating(id % 4 === 0 && !disagreed.has(id) && disagreed.add(id) ? 3 : 4);
      },
    });
    const planned = JSON.parse((await cli(["run", "a.jsonl", "--dry-run", "--json"], { env })).stdout);
    expect(calls).toEqual([]);
    expect(planned.prompt).toMatch(/sluice first\. +Question 0\?.*\(the generated response\)\n.*"score"/s);

    const { usage } = (await run()).summary.run;
    expect(planned.calls / usage.calls).toBeCloseTo(1, 1);
    expect(planned.input_tokens / usage.input_tokens).toBeCloseTo(1, 1);
    expect(planned.usd).toBeCloseTo((planned.input_tokens + planned.output_tokens) / 1e6, 5);
  });

  test("a run stops at its budget with exit 3, and a raised budget pays only for the rest", async () => {
    const tokens = { input: 9000, output: 1000 };
    const { run } = await setUp(rows(20), {}, { reply: () => ({ text: rating(4), tokens }) });
    const stopped = await run("--set", "budget_usd=0.05");
    expect(stopped.status).toBe(3);
    expect(stopped.summary.run).toMatchObject({ status: "partial", error: { code: "budget_exhausted" } });
    const paid = stopped.calls.length;
    expect(paid).toBeGreaterThan(0);
    expect(paid).toBeLessThanOrEqual(6);
    expect(stopped.summary.statistics.fluency).toMatchObject({
      scored: paid,
      failures: { not_run: 20 - paid },
    });

    const continued = await run("--set", "budget_usd=1");
    expect(continued.summary.run).toMatchObject({ status: "succeeded", attempt: 2 });
    expect([continued.status, continued.calls.length]).toEqual([0, 20 - paid]);
  });

  test("retry pays only for the failed rows, and generates nothing twice", async () => {
    let isBroken = true;
    const { run, cli, calls } = await setUp(
      questions(10),
      { model: candidate },
      {
        reply: (request) =>
          isBroken && request.responseSchema && idOf(request) % 5 === 2 ? "No idea." : agreeable(request),
      },
    );
    const first = await run();
    expect(first.summary.statistics.fluency.failures).toEqual({ unreadable_reply: 2 });

    isBroken = false;
    const retried = await cli(["retry", first.summary.run.id, "--json"]);
    expect(JSON.parse(retried.stdout).statistics.fluency).toMatchObject({ scored: 10, failed: 0 });
    expect(
      calls
        .slice(first.calls.length)
        .map(idOf)
        .sort((a, b) => a - b),
    ).toEqual([2, 7]);
  });

  test("runs that different versions of the judge scored do not compare", async () => {
    let modelVersion = "january";
    const { run, cli } = await setUp(rows(3), {}, { reply: () => ({ text: rating(4), modelVersion }) });
    await run("--out", "before");
    modelVersion = "march";
    await run("--out", "after");
    const { status, stderr } = await cli(["compare", "before", "after", "--gate"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("january against march")]);
  });

  test("a repeated run makes one call, 1% of changed rows costs 1%, and --no-cache asks again", async () => {
    const { run, write } = await setUp(rows(100), {});
    const [first, second] = [await run(), await run()];
    expect([first.calls.length, second.calls.length]).toEqual([100, 1]);
    expect(second.summary.run.id).not.toBe(first.summary.run.id);
    expect(second.summary.run.usage).toMatchObject({
      calls: 1,
      cached: 100,
      usd: expect.closeTo(first.summary.run.usage.usd / 100, 4),
    });
    expect(comparable(second.result)).toEqual(comparable(first.result));

    write("a.jsonl", jsonl(rows(100).map((row) => (row.id === 57 ? { ...row, response: "Changed." } : row))));
    expect((await run()).calls.map(idOf)).toEqual([57]);
    expect((await run("--no-cache")).calls).toHaveLength(100);
  });

  test("a model that changed behind its name is asked again, and the result names its version", async () => {
    let version = "spring";
    const { run } = await setUp(
      questions(2),
      { model: candidate },
      {
        reply: (request) =>
          request.responseSchema ? rating(4) : { text: `From ${version}.`, modelVersion: version },
      },
    );
    await run();
    version = "autumn";
    const { result } = await run();
    expect(result.metrics_table.map((row: any) => row.response)).toEqual(["From autumn.", "From autumn."]);
    expect(result.run.usage.model_versions).toEqual({
      [candidate]: ["autumn"],
      [judge.model]: [expect.stringMatching(/judge-001$/)],
    });
  });

  test("a rejected key gives exit 2, names its variable and is not shown", async () => {
    const { cli } = await setUp(rows(50), {}, { key: "the-right-key" });
    const { status, stdout, stderr } = await cli(["run", "a.jsonl"], { env: { [key]: "the-wrong-key" } });
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`${key}.*bad_credentials`));
    expect(stdout + stderr).not.toContain("the-wrong-key");
  });

  test("a dropped file generates with tools and a baseline, as the command line does", async () => {
    const call = (id: number) => ({ name: "find_boat", arguments: { id } });
    const dataset = questions(3).map((row) => ({
      ...row,
      reference: { content: "", tool_calls: [call(row.id)] },
    }));
    const spec = {
      model: candidate,
      baseline_model: baseline,
      system_instruction: "You keep a harbour.",
      generation: { temperature: 0.25 },
      tools: [{ name: "find_boat", parameters: { type: "object", properties: { id: { type: "integer" } } } }],
      metrics: ["tool_parameter_kv_match", "pairwise_instruction_following"],
    };
    const { run, drop, serve } = await setUp(dataset, spec, {
      reply(request) {
        if (request.responseSchema) return choice(/find_boat.*Ask later/s.test(request.prompt) ? "A" : "B");
        return request.model.endsWith("new") ? { toolCalls: [call(idOf(request))] } : "Ask later.";
      },
    });
    const [direct] = await Promise.all([run(), serve()]);
    for (const { system, body } of direct.calls.filter(({ responseSchema }) => !responseSchema)) {
      expect(system).toBe("You keep a harbour.");
      expect(JSON.stringify(body.tools)).toContain("find_boat");
      expect((body.generationConfig ?? body).temperature).toBe(0.25);
    }
    expect(direct.calls).toHaveLength(3 * 4);

    const dropped = await drop("boats");
    expect(dropped.summary_metrics).toEqual(direct.summary.summary_metrics);
    expect(dropped.summary_metrics).toMatchObject({
      "tool_parameter_kv_match/mean": 1,
      "pairwise_instruction_following/candidate_model_win_rate": 1,
    });
    // Only the generations are paid for again, and one call for the judge's version.
    expect(dropped.run.usage).toMatchObject({ calls: 7, cached: 6 });
    expect(tableOf(dropped)[2]).toMatchObject({
      response: { tool_calls: [call(2)] },
      baseline_model_response: "Ask later.",
      latency_in_seconds: expect.any(Number),
      baseline_output_tokens: 3,
    });
  });

  test("a dropped file that runs out of budget says so in its result, and retry finishes it", async () => {
    const { drop, serve, cli, calls } = await setUp(rows(8), { max_calls: 3 });
    await serve();
    const { run, statistics } = await drop("short");
    expect(run).toMatchObject({ status: "partial", error: { code: "budget_exhausted" } });
    expect(statistics.fluency.scored).toBe(3);
    expect(await cli(["retry", run.id])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Raise max_calls"),
    });
    expect((await cli(["retry", run.id, "--set", "max_calls=5"])).status).toBe(3);
    expect(calls).toHaveLength(5);
    expect((await cli(["retry", run.id, "--json"])).stdout).toContain("The 5 calls allowed");
    expect((await cli(["retry", run.id, "--set", "max_calls=100"])).status).toBe(0);
    expect(calls).toHaveLength(8);
  });
});

test("an agent from the settings module is scored on its trajectory, by command and by dropped file", async () => {
  const { space } = await library();
  const settings = space.write(
    "settings.mjs",
    `export const models = {
       async agent({ id }) {
         if (id === 2) throw new Error("the agent fell over");
         return { response: "Done.", trajectory: [{ tool_name: "open", tool_input: { gate: id } }] };
       },
     };`,
  );
  const reference_trajectory = [{ tool_name: "open", tool_input: { gate: 0 } }];
  space.write(
    ".evalweir/inbox/evalweir.yaml",
    "model: custom:agent\nmetrics: [trajectory_exact_match, fluency]",
  );
  const file = space.write(
    ".evalweir/inbox/a.jsonl",
    jsonl(questions(3).map((row) => ({ ...row, reference_trajectory }))),
  );
  const [{ summary }] = await Promise.all([
    space.evaluate([file, "--settings", settings]),
    space.serve(["--settings", settings]),
  ]);
  for (const table of [summary, await space.awaitJson(".evalweir/results/a.jsonl/latest.json")].map(
    tableOf,
  )) {
    expect(table.map((row: any) => row["trajectory_exact_match/score"])).toEqual([1, 0, null]);
    expect(table[2]["fluency/reason"]).toMatch(/^model_error: .*fell over/);
  }
});
