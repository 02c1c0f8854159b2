import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import type { ModelServerOptions } from "../fakes/model-server.ts";
import { agreeable, library, UNSET } from "./support.ts";

const ROOT = join(import.meta.dirname, "../..");
const example = (name: string) => join(ROOT, "examples/library", name);

/** Runs programs in a folder that has the built package. Each must end by itself. */
async function node(options?: ModelServerOptions) {
  const { space, server } = await library(options);
  const env = { ...process.env, ...UNSET, ...server.env };
  mkdirSync(space.path("node_modules"));
  symlinkSync(ROOT, space.path("node_modules/evalweir"));
  const run = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, args, { cwd: space.folder, env, timeout: 50_000 })).stdout;
  return { space, run };
}

test.each([
  ["prebuilt.ts", { row_count: 3, "fluency/mean": 5, "instruction_following/mean": 5 }],
  ["templated.ts", { "tone/mean": 1 }],
  ["multi-turn.ts", { "memory/mean": 5 }],
  ["pairwise.ts", { "better/tie_rate": 1, "better/position_consistency": 0 }],
  ["custom.ts", { "fits_sms/mean": 0.5 }],
  ["judged-and-computed.ts", { "question_answering_quality/mean": 5, "rouge/mean": expect.any(Number) }],
])("the example %s", async (name, expected) => {
  const { run } = await node();
  expect(JSON.parse(await run(example(name)))).toMatchObject(expected);
});

test("the example settings module serves the command line", async () => {
  const { space } = await library();
  const { summary } = await space.evaluate([example("orders.jsonl"), "--settings", example("settings.ts")]);
  expect(summary.summary_metrics).toMatchObject({
    "trajectory_exact_match/mean": 0.5,
    "names_order/mean": 1,
  });
});

test("the first program of the manual", async () => {
  const { space, run } = await node();
  const [, program] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"))!;
  expect(await run(space.write("manual.mts", program!))).toBe("5 Fine.\n");
});

test("the manual's program that compares and exports", async () => {
  const { space, run } = await node();
  const [, second] = readFileSync(join(ROOT, "docs/library.md"), "utf8").matchAll(/```ts\n(.*?)```/gs);
  expect(await run(space.write("manual.mts", second![1]!))).toBe("0.25 inconclusive true\n");
  expect(readFileSync(space.path("reports/result.csv"), "utf8")).toContain("On Mondays.");
});

test("neither worker threads nor a call that never ends keep the process alive", async () => {
  const { run, space } = await node({
    reply: (request) => (request.prompt.includes("stuck") ? { hang: true } : agreeable(request)),
  });
  const program = `
    import { EvalTask } from "evalweir";
    const text = "the gate opens ".repeat(200);
    const large = { dataset: Array(2000).fill({ response: text, reference: text }), metrics: ["exact_match"] };
    const stuck = { dataset: [{ prompt: "Why?", response: "stuck" }], metrics: ["fluency"] };
    const results = await Promise.all([
      new EvalTask(large).evaluate({ env: { EVALWEIR_WORKERS: "2" } }),
      new EvalTask(stuck).evaluate({ env: { EVALWEIR_CALL_TIMEOUT_SECONDS: "0.3" } }),
    ]);
    console.log(results.map(({ run }) => run.status).join());`;
  expect(await run(space.write("both.mjs", program))).toBe("succeeded,partial\n");
});
