/**
 * One decision beside promptfoo, on one test server with one quota: may a candidate ship whose pass rate fell from
 * 0.85 to 0.80, with a tolerance of 0.02? The baseline is scored beforehand, and counts for neither.
 */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModelServer } from "../../test/fakes/model-server.ts";
import { layoutOf, systemsOf } from "../../test/stats/sampling.ts";
import { passRate, seeded } from "../../test/stats/simulation.ts";
import { EVALWEIR, MACHINE, timeProcess } from "../support/measure.ts";
import { promptfooEval } from "../support/promptfoo.ts";

const TOLERANCE = 0.02;
const RPM = 12_000;
const LATENCY_MS = 300;
/** Enough for promptfoo to use the whole quota, and no more. */
const CONCURRENCY = (RPM / 60_000) * LATENCY_MS;
const CRITERION = "The response solves the task.";

type Judged = { judge: { model: string; rpm: number; samples: number }; gate?: object; sample?: object };

export async function besidePromptfoo(folder: string, rows: number): Promise<void> {
  const random = seeded(2);
  const { before, after } = systemsOf(await layoutOf(rows, false, random), passRate(0.85), 0.05, {}, random);
  // The baseline's responses repeat, so the cache scores it in two calls. The candidate's all differ.
  const rowsOf = (scores: ArrayLike<number>) =>
    Array.from(scores, (score, id) => ({
      id,
      prompt: `Task ${id}`,
      response: `${scores === before ? "It" : `Task ${id}`} is ${score ? "SOLVED" : "open"}`,
    }));

  let isPeer = false;
  await using free = await startModelServer({ reply });
  await using server = await startModelServer({ reply, latencyMs: LATENCY_MS, quota: { calls: RPM } });
  function reply({ body }: { body: unknown }): string {
    const pass = JSON.stringify(body).includes("SOLVED");
    return JSON.stringify({
      explanation: "So.",
      score: Number(pass),
      ...(isPeer && { reason: "So.", pass }),
    });
  }

  const metric = {
    metric: "pointwise",
    name: "solved",
    template: `${CRITERION}\n\n{response}`,
    scale: [0, 1],
  };
  async function ours(name: string, scores: ArrayLike<number>, spec: Judged, env: Record<string, string>) {
    const file = join(folder, `${name}.jsonl`);
    writeFileSync(
      file,
      rowsOf(scores)
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(""),
    );
    writeFileSync(
      join(folder, `${name}.evalweir.json`),
      JSON.stringify({ metrics: [metric], max_calls: 2 * rows, ...spec }),
    );
    // A gate that fails exits with 1.
    const command = ["sh", "-c", '"$@" || [ $? = 1 ]', "sh", ...EVALWEIR, "run", file];
    const { seconds, stdout } = await timeProcess(
      [...command, "--home", join(folder, `home-${spec.judge.samples}`), "--json"],
      env,
    );
    return { seconds, summary: JSON.parse(stdout) };
  }

  const model = "openai:judge";
  async function decide(samples: number) {
    const judge = { model, rpm: RPM, samples };
    const baseline = (await ours("baseline", before, { judge }, free.env)).summary;
    assert.equal(baseline.run.failed_rows, 0, "the baseline is whole");
    const gate = { baseline: baseline.run.id, tolerate: { solved: TOLERANCE } };
    const { seconds, summary } = await ours(
      "candidate",
      after,
      { judge, gate, sample: { until: "gate" } },
      server.env,
    );
    const calls = server.calls.splice(0).length;
    console.log(`| evalweir, samples: ${samples} | ${calls} | ${seconds.toFixed(1)} s |`);
    return { passed: summary.gate.passed, before: baseline.summary_metrics["solved/mean"] };
  }
  console.log(`${MACHINE}; ${rows} rows, ${RPM} calls a minute, ${LATENCY_MS} ms a call\n`);
  console.log("| Tool | Calls | Time |\n|---|---|---|");
  // promptfoo asks its judge once. By default evalweir asks up to three times, for the median.
  const [once, byDefault] = [await decide(1), await decide(3)];

  isPeer = true;
  const { command, env } = promptfooEval(
    {
      prompts: ["{{response}}"],
      providers: ["echo"],
      defaultTest: {
        options: { provider: "openai:chat:judge" },
        assert: [{ type: "llm-rubric", value: CRITERION }],
      },
      tests: rowsOf(after).map((vars) => ({ vars })),
    },
    CONCURRENCY,
  );
  const output = join(folder, "promptfoo.jsonl");
  const peer = await timeProcess([...command, "-o", output], {
    OPENAI_API_KEY: "none",
    ...server.env,
    ...env,
  });
  const passes = readFileSync(output, "utf8")
    .trim()
    .split("\n")
    .filter((line) => JSON.parse(line).success).length;
  assert.equal(passes, Array.from(after).filter(Boolean).length, "promptfoo judged every row");
  const peerPassed = once.before - passes / rows <= TOLERANCE;
  assert.deepEqual([once.passed, byDefault.passed], [peerPassed, peerPassed], "all give the same verdict");
  console.log(`| promptfoo | ${server.calls.length} | ${peer.seconds.toFixed(1)} s |`);
}
