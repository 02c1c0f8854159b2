/** What the user's code and shell do to the process must not spoil its output or its exit status. */
import { expect, test } from "vitest";
import { jsonl, workspace } from "../support/workspace.ts";

const ROWS = jsonl([{ prompt: "a", reference: "a" }]);
const GENERATE = ["--metrics", "bleu", "--set", "model=custom:agent"];

function withSettings(code: string) {
  const { cli, write } = workspace();
  const run = ["run", write("a.jsonl", ROWS), "--settings", write("settings.mjs", code), "--json"];
  return (...args: string[]) => cli([...run, ...args]);
}

test.each([[["--metrics", "own"]], [GENERATE]])(
  "logging and an open timer spoil nothing: %j",
  async (args) => {
    const { status, stdout, stderr } = await withSettings(`
    console.log("connected");
    setInterval(() => {}, 1000);
    export const metrics = { own: () => (console.log("scored"), 1) };
    export const models = { agent: () => (console.log("asked"), "a") };`)(...args);
    expect([status, JSON.parse(stdout).run.status]).toEqual([0, "succeeded"]);
    expect(stderr).toContain("connected");
  },
);

test("a promise that the user's code leaves unhandled does not read as a failed gate", async () => {
  const run = withSettings(
    `export const models = { agent: () => (Promise.reject(new Error("stray")), "a") };`,
  );
  const { status, stdout } = await run(...GENERATE);
  expect([status, JSON.parse(stdout)]).toEqual([2, { error: { code: "internal", message: "stray" } }]);
});

test("a reader of the messages may leave early", async () => {
  const { start, write } = workspace();
  write("evalweir.yaml", "metrics: [bleu]");
  const { child, ended } = start(["run", write("a.jsonl", jsonl([{ response: "a", reference: "a" }]))]);
  child.stderr.destroy();
  expect(await ended).toMatchObject({ status: 0, stdout: expect.stringContaining("succeeded") });
});

test.each([
  [["--out", "a.jsonl/new"], {}, "a.jsonl is a file"],
  [["--dry-run", "--set", "gate.require.blue=>= 1"], {}, "blue"],
  [["--dry-run", "--set", "budget_usd=501"], {}, "EVALWEIR_MAX_BUDGET_USD"],
  [[], { EVALWEIR_WORKERS: "-1" }, "EVALWEIR_WORKERS: expected a whole number"],
])("%j with %j is refused before there is a run", async (args, env, said) => {
  const { cli, write } = workspace();
  const file = write("a.jsonl", jsonl([{ response: "a", reference: "a" }]));
  expect(await cli(["run", file, ...args], { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(said),
  });
  expect((await cli(["runs"])).stderr).toContain("No runs yet");
});
