import { describe, expect, test } from "vitest";
import { builtInMetrics } from "../../../shared/metrics/registry.ts";
import { planOf } from "../../../shared/scoring/plan.ts";
import { loadSettings } from "../../../shared/spec/settings.ts";
import type { ModelServerOptions } from "../../fakes/model-server.ts";
import { NEW_QUOTA, type Project, startProjectServer } from "../../fakes/project-server.ts";
import { agreeable, library } from "../../library/support.ts";

async function setUp(spec: object, options?: ModelServerOptions) {
  const { space, calls } = await library(options);
  space.write("evalweir.yaml", JSON.stringify(spec));
  async function check(args: string[] = [], env = {}) {
    const { status, stdout } = await space.cli(["check", ...args, "--json"], { env });
    return { status, ...JSON.parse(stdout) };
  }
  return { ...space, calls, check };
}

const outcomes = (checks: any[]) => checks.map(({ subject, code, status }) => [subject, code ?? status]);

describe("for a spec", () => {
  test("each model gets one call with its settings, and again at the next check", async () => {
    const { check, cli, calls } = await setUp({
      model: "openai:new",
      generation: { temperature: 0.5 },
      metrics: ["bleu", "fluency", "coherence", { metric: "embedding_similarity", model: "openai:small" }],
    });
    const { status, passed, checks } = await check();
    expect([status, passed, calls.length]).toEqual([0, true, 3]);
    expect(checks).toMatchObject([
      {
        subject: "openai:new",
        used_by: ["generation"],
        price: null,
        message: expect.stringContaining("EVALWEIR_PRICES"),
      },
      {
        subject: "gemini-3.5-flash-lite",
        used_by: ["fluency", "coherence"],
        price: { input: 0.3, output: 2.5 },
      },
      { subject: "openai:small", used_by: ["embedding_similarity"] },
    ]);
    const { usd, input_tokens, output_tokens } = checks[1].usage;
    expect(usd).toBeCloseTo((input_tokens * 0.3 + output_tokens * 2.5) / 1e6, 6);
    expect(calls.find(({ model }) => model === "new")!.body.temperature).toBe(0.5);

    const { stdout } = await cli(["check", "evalweir.yaml"]);
    expect(stdout).toContain(`Answered as ${checks[1].version}. A million tokens cost $0.3 in and $2.5 out`);
    expect(calls).toHaveLength(6);
  });

  test("every built-in judge makes its request for the made-up row", async () => {
    const settings = await loadSettings({});
    const metrics = builtInMetrics
      .map(({ name }) => name)
      .filter((metric) => {
        try {
          return planOf({ metrics: [{ metric }] }, settings).kind === "model";
        } catch {
          // It needs options.
          return false;
        }
      });
    expect(metrics.length).toBeGreaterThan(10);
    const { checks } = await (await setUp({ metrics })).check();
    expect(checks.flatMap(({ used_by }: any) => used_by).toSorted()).toEqual(metrics.toSorted());
  });

  test.for([
    ["a wrong key", { status: 401, text: "no" }, "bad_credentials", "OPENAI_API_KEY"],
    ["a wrong name", { status: 404, text: "no" }, "unknown_model", "Check the name"],
    ["a rejected setting", { status: 400, text: "Unknown parameter: seed" }, "bad_request", "seed"],
    ["a reply in prose", { text: "It reads well." }, "unreadable_reply", "It reads well."],
  ] as const)(
    "%s fails its model after one call, and the other is still checked",
    async ([, answer, code, advice]) => {
      const { check, calls } = await setUp(
        { model: "openai:new", judge: { model: "openai:judge" }, metrics: ["fluency"] },
        { reply: (request) => (request.model === "judge" ? answer : agreeable(request)) },
      );
      const { status, passed, checks } = await check();
      expect([status, passed, calls.length]).toEqual([2, false, 2]);
      expect(outcomes(checks)).toEqual([
        ["openai:new", "passed"],
        ["openai:judge", code],
      ]);
      expect(checks[1].message).toContain(advice);
    },
  );

  test("what would refuse a run is found without a call", async () => {
    const spec = { judge: { model: "openai:judge" }, budget_usd: 1, metrics: ["fluency", "comet"] };
    const { check, calls } = await setUp(spec);
    expect(outcomes((await check()).checks)).toEqual([
      ["openai:judge", "unknown_price"],
      ["comet", "model_missing"],
    ]);
    expect(await check(["--metrics", "fluenzy"])).toMatchObject({ status: 2, error: { code: "bad_spec" } });
    const gate = ["--set", 'gate.require={"fluenzy/mean": ">= 1"}'];
    expect(await check(gate)).toMatchObject({ status: 2, error: { code: "bad_spec" } });
    expect(await check(["absent.jsonl"])).toMatchObject({ status: 2, error: {} });
    expect(calls).toEqual([]);
  });

  test("a bare check tries the default judge, and a dataset without metrics needs no model", async () => {
    const { check, write } = await setUp({});
    expect(outcomes((await check()).checks)).toEqual([["gemini-3.5-flash-lite", "passed"]]);
    expect(outcomes((await check([write("a.jsonl", "{}")])).checks)).toEqual([["spec", "passed"]]);
  });

  test("a dataset's own spec is used, and the user's agent is not called", async () => {
    const { check, write, calls } = await setUp({ metrics: ["fluency"] });
    write("a.evalweir.yaml", "{ model: custom:agent, metrics: [bleu] }");
    write("settings.mjs", "export const models = { agent: () => process.exit(9) };");
    const { status, checks } = await check([write("a.jsonl", "{}"), "--settings", "settings.mjs"]);
    expect([status, outcomes(checks), calls]).toEqual([0, [["custom:agent", "passed"]], []]);
  });
});

describe("for a project", () => {
  async function checkProject(project: Project, ...args: string[]) {
    const { check, calls } = await setUp({ metrics: ["fluency"] });
    const result = await check(["--project", "acme-evals", ...args], await startProjectServer(project));
    return { ...result, calls, codes: outcomes(result.checks).map(([, code]) => code) };
  }

  test("its owner can deploy to a new project, and a spec is checked only if it is named", async () => {
    const { status, checks, calls } = await checkProject({ enabled: ["storage.googleapis.com"] });
    expect([status, checks.length, calls]).toEqual([0, 4, []]);
    expect(checks[1].message).toMatch(/will enable .*run.googleapis.com, .*serviceusage.googleapis.com\.$/);
    const both = await checkProject({}, "evalweir.yaml");
    expect([both.status, both.calls.length, both.checks[1].message]).toEqual([0, 1, "All 15 are enabled."]);
  });

  test("EVALWEIR_PROJECT is checked only if no spec is named", async () => {
    const { check } = await setUp({ metrics: ["bleu"] });
    const env = { ...(await startProjectServer({ denied: /./ })), EVALWEIR_PROJECT: "acme-evals" };
    expect([(await check([], env)).status, (await check(["evalweir.yaml"], env)).status]).toEqual([2, 0]);
  });

  test("missing roles and APIs are named", async () => {
    const { status, codes, checks } = await checkProject({ denied: /^(run|serviceusage)\./, enabled: [] });
    expect([status, codes]).toEqual([2, ["access_denied", "api_disabled", "passed", "passed"]]);
    expect(checks[0].message).toMatch(/else roles\/run.admin, roles\/serviceusage.serviceUsageAdmin\.$/);
  });

  test("a region's own quota counts, and an absent limit is 0", async () => {
    const dimensions = { region: "europe-west4" };
    const quota = {
      "run.googleapis.com/cpu_allocation": [
        { effectiveLimit: "-1" },
        { dimensions, effectiveLimit: "10000" },
      ],
      "run.googleapis.com/mem_allocation": [
        ...NEW_QUOTA["run.googleapis.com/mem_allocation"],
        { dimensions },
      ],
    };
    expect((await checkProject({ quota })).status).toBe(0);
    const { status, checks } = await checkProject({ quota }, "--region", "europe-west4");
    expect(status).toBe(2);
    expect(checks[2].message).toContain("allows 10 CPUs in europe-west4");
    expect(checks[3].message).toContain("allows 0 GiB");
  });

  test.for([null, {}])("a quota that cannot be read (%j) is not a pass", async (quota) => {
    const { status, passed, codes } = await checkProject({ quota });
    expect([status, passed, codes]).toEqual([3, false, ["passed", "passed", "unreadable", "unreadable"]]);
  });
});
