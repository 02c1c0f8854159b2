/** The manual's links, specs and commands. Those for Google Cloud and for models to download are not run here. */
import { execFile } from "node:child_process";
import { chmodSync, cpSync, existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { planOf } from "../shared/scoring/plan.ts";
import { settingsOf } from "../shared/spec/settings.ts";
import { parseSpec } from "../shared/spec/spec.ts";
import { variantsOf } from "../shared/spec/variants.ts";
import { hashingJudge } from "./fakes/hashing-judge.ts";
import { startModelServer } from "./fakes/model-server.ts";
import { jsonl, workspace } from "./support/workspace.ts";

const ROOT = join(import.meta.dirname, "..");
const PAGES = globSync(["*.md", "docs/*.md"], { cwd: ROOT });
const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");

function blocksOf(page: string, language: string) {
  return Array.from(
    textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms")),
    ([, code]) => code!,
  );
}

function anchorsOf(page: string) {
  const slug = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return Array.from(textOf(page).matchAll(/^#+ (.+)$/gm), ([, heading]) => slug(heading!));
}

test("every link leads somewhere, and the README to every page", () => {
  for (const page of PAGES) {
    for (const [, file, anchor] of textOf(page).matchAll(/\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      expect(existsSync(join(ROOT, target)), `${page}: ${target}`).toBe(true);
      if (anchor) expect(anchorsOf(target), `${page}: ${target}`).toContain(anchor);
    }
    if (page !== "README.md") expect(textOf("README.md")).toContain(`(${page})`);
  }
});

test.each(PAGES.flatMap((page) => blocksOf(page, "yaml").map((yaml) => [page, yaml])))(
  "%s shows a valid spec",
  (page, yaml) => {
    for (const { spec } of variantsOf(parseSpec(parse(yaml), page)))
      expect(() => planOf(spec, settingsOf({}))).not.toThrow();
  },
);

/** A user's shell, with `evalweir` on the path and the examples at hand. */
function shell(env: Record<string, string> = {}) {
  const space = workspace(env);
  cpSync(join(ROOT, "examples"), space.path("examples"), { recursive: true });
  const commands = {
    evalweir: `"${process.execPath}" "${join(ROOT, "dist/cli.js")}"`,
    node: `"${process.execPath}"`,
    // It runs the command as it stands, where the real one would fetch it.
    npx: "",
  };
  for (const [name, command] of Object.entries(commands)) {
    chmodSync(space.path(space.write(`bin/${name}`, `#!/bin/sh\nexec ${command} "$@"`)), 0o755);
  }
  const options = { cwd: space.folder, env: { PATH: `${space.path("bin")}:${process.env.PATH}`, ...env } };
  const run = async (script: string) =>
    (await promisify(execFile)("bash", ["--norc", "-ec", script], options)).stdout;
  return { ...space, run };
}

/** Runs `first` and then all of a page's commands, beside `evalweir serve`. */
async function runServed(page: string, first = "") {
  const { run, serve, write } = shell();
  write(".evalweir/data/rows.jsonl", jsonl([{ response: "a", reference: "a" }]));
  const { url } = await serve();
  const script = blocksOf(page, "sh")
    .join("")
    .replaceAll("http://127.0.0.1:8080", url)
    .replaceAll(/^ *curl/gm, "curl --silent --fail");
  return run(first + script);
}

test.each([
  ["docs/cli.md", "rouge_l"],
  ["docs/integration.md", '"request_id":"build-81"'],
  ["docs/migration.md", "operations/"],
  ["docs/monitoring.md", /"alerts":\[{.*{"accepted":12,"sampled_out":0,"malformed":\[]}/s],
])("the commands of %s work", async (page, printed) => {
  expect(await runServed(page)).toMatch(printed);
});

test("the README's commands print what it shows", async () => {
  const printed = await runServed("README.md", "evalweir run examples/support-answers.jsonl\n");
  for (const shown of blocksOf("README.md", "text")) expect(printed).toContain(shown);
  expect(printed).toContain('"request_id":"build-7"');
});

test.each([
  ["docs/spec.md", "bleu_wmt"],
  ["docs/datasets.md", /rouge_1 +0.6667/],
  ["docs/metrics.md", "- metric: rouge_l"],
  ["docs/text-metrics.md", "token_f1"],
  ["docs/tool-metrics.md", /tool_parameter_kv_match +0.5000/],
  ["docs/conversations.md", /exact_match +1.0000.*trajectory_exact_match +1.0000/s],
  ["docs/traces.md", /3 rows .* 1 trace with no model call left out.*looked_up +0.6667.*harbour +2 +1.0000/s],
  ["docs/check-metrics.md", /json_valid +1.0000/],
  ["docs/rag.md", blocksOf("docs/rag.md", "text")[0]!],
  ["docs/extraction.md", blocksOf("docs/extraction.md", "text")[0]!],
  ["docs/extraction.md", /numeric_match +0.6667.*no_answer +0.1667/s],
  ["docs/choosing.md", blocksOf("docs/choosing.md", "text")[0]!],
  ["docs/judges.md", "The first prompt"],
  ["docs/models.md", "of a budget of $5.00"],
  ["docs/results.md", '"row_count": 12'],
  ["docs/sampling.md", blocksOf("docs/sampling.md", "text")[0]!],
  ["docs/reports.md", "Result: result"],
  ["docs/decisions.md", blocksOf("docs/decisions.md", "text")[0]!],
])("the opening example of %s works", async (page, printed) => {
  const { run, write } = shell();
  write("spec.yaml", blocksOf("docs/spec.md", "yaml")[0]!);
  expect(await run(blocksOf(page, "sh")[0]!)).toMatch(printed);
});

test("the agents guide prints what it shows, and its agent passes the evalset", async () => {
  const printed = await shell().run(blocksOf("docs/agents.md", "sh").join(""));
  expect(textOf("examples/marina-agent.evalweir.yaml")).toBe(blocksOf("docs/agents.md", "yaml")[0]);
  expect(printed).toContain(blocksOf("docs/agents.md", "text")[0]);
  expect(printed).toMatch(/The first prompt.*succeeded: 3 rows.*trajectory_exact_match +1.0000/s);
});

test.each([
  ["docs/agents.md", 8, ["task_success", "tool_use_quality"]],
  ["docs/rag.md", 4, ["faithfulness", "context_relevance", "answer_correctness"]],
])("the judged example of %s scores every row", async (page, rows, metrics) => {
  await using judge = await startModelServer({ reply: hashingJudge });
  const command = blocksOf(page, "sh").find((block) => block.includes("--dry-run"))!;
  const { statistics } = JSON.parse(await shell(judge.env).run(command.replace("--dry-run", "--json")));
  expect(Object.keys(statistics)).toEqual(metrics);
  for (const { scored, not_applicable } of Object.values<any>(statistics))
    expect(scored + not_applicable).toBe(rows);
});

test("the settings module of docs/cli.md loads, and the commands for finished runs work", async () => {
  const judge = await startModelServer({
    reply: ({ responseSchema }) =>
      JSON.stringify({
        explanation: "So.",
        ...(responseSchema.properties.choice ? { choice: "A" } : { score: 4 }),
      }),
  });
  onTestFinished(() => judge.close());
  const { run, write } = shell({ ...judge.env, EVALWEIR_SETTINGS: "settings.mjs" });
  write("settings.mjs", blocksOf("docs/cli.md", "js")[0]!);
  write("a.jsonl", jsonl([1, 2, 4, 5].map((id) => ({ id, prompt: `Question ${id}`, human_rating: id % 2 }))));
  write("a.evalweir.yaml", "model: custom:agent\nmetrics: [short, { metric: fluency, name: tone }]");
  await run("evalweir run a.jsonl --out BASELINE; evalweir run a.jsonl --out CANDIDATE; cp -R BASELINE RUN");
  await run("cp -R BASELINE main; cp a.jsonl new.jsonl; cp a.evalweir.yaml new.evalweir.yaml");
  const lines = ["docs/decisions.md", "docs/exports.md"]
    .flatMap((page) => blocksOf(page, "sh").join("").split("\n"))
    .filter((line) => line.startsWith("evalweir"))
    .map((line) => line.replace(/[[\]…]/g, ""));
  expect(lines.length).toBeGreaterThanOrEqual(5);
  await run(lines.join("\n"));
  expect(await run("cat new/summary.md")).toContain("| Baseline | Candidate |");
});
