/** Has the released build write a home, and records what that build itself says of it. */
import { readdirSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { stringify } from "csv-stringify/sync";
import { expect, vi } from "vitest";
import { hashingJudge } from "../fakes/hashing-judge.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { sentencePairs } from "../support/rows.ts";
import { type CleanUp, eventually, jsonl, workspace } from "../support/workspace.ts";
import { RELEASE } from "./release.ts";

const HOUR = 3_600_000;
export const PATIENTLY = { timeout: 40_000, interval: 50 };
export const FORMATS = ["jsonl", "csv", "bigquery", "junit", "markdown"];
export const DROPPED = "inbox/team/dropped.jsonl";
export const LATEST = ".evalweir/results/team/dropped.jsonl/latest.json";

const COMPUTED = {
  metrics: ["exact_match", "bleu", "chrf", "rouge_l", "token_f1"],
  slice_by: ["group"],
  experiment: "upgrade",
};
/** Judges whose prompts are those of the release. The second is shown the context. */
const JUDGED = { metrics: ["fluency", "text_quality", "rouge_1"], judge: { rpm: 60_000 } };
/** The judges whose prompts have changed since the release, as CHANGELOG.md says. */
export const REWORDED = ["groundedness", "instruction_following", "question_answering_quality"];
export const UNCHANGED = [
  "coherence",
  "fluency",
  "safety",
  "verbosity",
  "text_quality",
  "summarization_quality",
  "multi_turn_chat_quality",
  "multi_turn_safety",
  "rubric",
];

/** A judge sees the tag and the id in each row's prompt, so no two files share a reply. */
function rowsOf(tag: string, count = 40) {
  return sentencePairs(count).map((row) => ({
    ...row,
    prompt: `Question ${row.id} of ${tag}?`,
    context: [`Passage ${row.id}, with a comma.`, "A second passage."],
    reference: [row.reference, row.id % 3 === 0 ? row.response : "no match"],
  }));
}

/** With list cells as JSON spells them, and as pandas does. */
function csv(rows: ReturnType<typeof rowsOf>) {
  const cells = rows.map((row) => ({
    ...row,
    context: JSON.stringify(row.context),
    reference: `['${row.reference.join("', '")}']`,
  }));
  return stringify(cells, { header: true });
}

/** By file: its content, its spec, and how its run ends. */
const FINISHED: Record<string, [content: string, spec: object, status: string, exit: number]> = {
  "plain.jsonl": [jsonl(rowsOf("plain")), { ...COMPUTED, outputs: ["csv"] }, "succeeded", 0],
  "lists.csv": [csv(rowsOf("lists")), COMPUTED, "succeeded", 0],
  "partial.jsonl": [
    `${jsonl(rowsOf("partial"))}{"id": 40, "response": "alone"}\n{"id": 41,\n`,
    COMPUTED,
    "partial",
    3,
  ],
  "passed-gate.jsonl": [
    jsonl(rowsOf("a")),
    { ...COMPUTED, gate: { require: { bleu: ">= 0.1" } } },
    "succeeded",
    0,
  ],
  "failed-gate.jsonl": [
    jsonl(rowsOf("b")),
    { ...COMPUTED, gate: { require: { bleu: ">= 0.99" } } },
    "succeeded",
    1,
  ],
  "judged.jsonl": [jsonl(rowsOf("judged", 12)), JUDGED, "succeeded", 0],
  "judged-lists.csv": [csv(rowsOf("judged-lists", 12)), JUDGED, "succeeded", 0],
};
export const FINISHED_FILES = Object.keys(FINISHED);

/** By file: its content, and the signal that interrupts its run. */
const INTERRUPTED: Record<string, [content: string, NodeJS.Signals]> = {
  "killed.jsonl": [jsonl(rowsOf("killed")), "SIGKILL"],
  "stopped.csv": [csv(rowsOf("stopped")), "SIGINT"],
};
export const INTERRUPTED_FILES = Object.keys(INTERRUPTED);

/**
 * A judged run has batches of three rows, eight in flight. When the judge stalls from row 7 on, two batches are
 * committed, one is partly cached, and the last ones have not been cut from the input.
 */
const BATCH_ROWS = "3";
export const isPastRow6 = (prompt: string) => Number(/Question (\d+)/.exec(prompt)![1]) > 6;

/** Events of which this many in ten match their reference. */
export function events(prefix: string, count: number, inTen: number, at: number) {
  return Array.from({ length: count }, (_, i) => ({
    id: `${prefix}-${i}`,
    timestamp: new Date(at).toISOString(),
    group: `g${i % 2}`,
    response: i % 10 < inTen ? "open" : "shut",
    reference: "open",
  }));
}

/** Always the same request, which only its first sending may start. */
export async function requestRun(origin: string): Promise<any> {
  const body = JSON.stringify({ request_id: "build-1", rows: rowsOf("requested"), spec: COMPUTED });
  return (await fetch(`${origin}/v1/runs`, { method: "POST", body })).json();
}

export function monitorAt(origin: string) {
  const url = `${origin}/v1/monitors/bot`;
  const view = async (): Promise<any> => (await fetch(url)).json();
  async function post(sent: object[]) {
    const answer = await fetch(`${url}/events`, { method: "POST", body: jsonl(sent) });
    expect(answer.status, await answer.text()).toBe(202);
  }
  return { view, post };
}

export async function writeReleasedHome(cleanUp: CleanUp) {
  const trouble: { answer?: object } = {};
  // One server for both builds, since its address is part of a reply's cache key.
  const judge = await startModelServer({
    reply: (request) => (isPastRow6(request.prompt) && trouble.answer) || hashingJudge(request),
  });
  cleanUp(() => judge.close());
  const space = workspace(judge.env, cleanUp);
  const released = { build: RELEASE, env: { EVALWEIR_BATCH_ROWS: BATCH_ROWS } };

  function write(file: string, content: string, spec: object) {
    space.write(file.replace(/\.\w+$/, ".evalweir.json"), JSON.stringify(spec));
    return space.write(file, content);
  }

  /** Gives the outcome of `act`, with the prompts that it paid for, sorted. */
  async function paying<T extends object>(act: () => Promise<T>) {
    const before = judge.calls.length;
    const outcome = await act();
    return {
      ...outcome,
      prompts: judge.calls
        .slice(before)
        .map(({ prompt }) => prompt)
        .sort(),
    };
  }

  /** What a command prints with `--json`. It must exit with 0. */
  async function json(args: string[], options?: { build: string }) {
    const { status, stdout, stderr } = await space.cli([...args, "--json"], options);
    expect(status, `evalweir ${args.join(" ")}\n${stderr}`).toBe(0);
    return JSON.parse(stdout);
  }

  /** The text of each file that `export` writes for a run, by its name. */
  async function exported(id: string, format: string, options?: { build: string }) {
    const out = `exports/${options ? "released" : "today"}/${id}/${format}`;
    await json(["export", id, "--format", format, "--out", out], options);
    return Object.fromEntries(
      readdirSync(space.path(out)).map((name) => [name, space.read(`${out}/${name}`)]),
    );
  }

  async function finish(file: string) {
    const [content, spec, status, exit] = FINISHED[file]!;
    const run = await space.evaluate([write(file, content, spec)], released);
    expect([run.summary.run.status, run.status], `${file}\n${run.stderr}`).toEqual([status, exit]);
    return run;
  }

  /** The same run without trouble, in a home of its own: the right result, and the calls that it takes. */
  const unbroken = (file: string) => paying(() => space.evaluate([file, "--home", "unbroken"], released));

  /** Counted in the store itself, since no command shows what an unfinished run has saved. */
  function saved() {
    using store = new DatabaseSync(space.path(".evalweir/store.sqlite"), { readOnly: true, timeout: 10_000 });
    const query = store.prepare("SELECT id FROM documents WHERE collection = ?");
    return { replies: query.all("model-cache").length, batches: query.all("batches").length };
  }

  async function interrupt(file: string) {
    const [content, signal] = INTERRUPTED[file]!;
    const whole = await unbroken(write(file, content, JUDGED));
    const before = saved();
    const replies = before.replies + whole.prompts.filter((prompt) => !isPastRow6(prompt)).length;
    trouble.answer = { hang: true };
    const { child, ended } = space.start(["run", file], released);
    await vi.waitFor(() => expect(saved()).toEqual({ replies, batches: before.batches + 2 }), PATIENTLY);
    child.kill(signal);
    await ended;
    trouble.answer = undefined;
    return { id: (await json(["runs"], released))[0].run.id as string, whole };
  }

  /** A partial run whose input is kept for `retry`. */
  async function failSomeRows() {
    const whole = await unbroken(write("blocked.csv", csv(rowsOf("blocked", 12)), JUDGED));
    trouble.answer = { blocked: true };
    const { summary } = await space.evaluate(["blocked.csv"], released);
    trouble.answer = undefined;
    expect(summary.run).toMatchObject({ status: "partial", failed_rows: 5 });
    return { id: summary.run.id as string, whole };
  }

  async function serve() {
    space.write(".evalweir/inbox/monitors/bot/evalweir.yaml", "metrics: [exact_match]\nslice_by: [group]");
    write(`.evalweir/${DROPPED}`, jsonl(rowsOf("dropped")), COMPUTED);
    const server = await space.serve([], { build: RELEASE });
    const latest = await space.awaitJson(LATEST, ({ run }) => run.status === "succeeded");
    const requested = await eventually(async () => {
      const summary = await requestRun(server.url);
      return summary.run.status === "succeeded" && !summary.run.progress && summary;
    });

    // One window is over and gets written. The other stays open for half an hour at least.
    const times = { closed: Date.now() - 3 * HOUR, open: Date.now() + HOUR / 2 };
    const { post, view } = monitorAt(server.url);
    await post([
      ...events("closed", 2200, 9, times.closed),
      { id: "no-reference", response: "open", timestamp: times.closed },
    ]);
    await post(events("open", 100, 9, times.open));
    const settled = {
      events: { scored: 2300, failed: 1 },
      windows: [{}, { output: expect.any(String) }],
      alerts: [],
    };
    await vi.waitFor(async () => expect(await view()).toMatchObject(settled), PATIENTLY);
    const monitor = { times, view: await view() };
    server.child.kill("SIGTERM");
    await server.ended;
    return { latest, requested, monitor };
  }

  const finished: Record<string, Awaited<ReturnType<typeof finish>>> = {};
  for (const file of FINISHED_FILES) finished[file] = await finish(file);
  const talks = rowsOf("every-judge", 3).map((row) => ({
    ...row,
    context: "A passage.",
    history: "user: Hello",
  }));
  const everyJudge = { metrics: [...UNCHANGED, ...REWORDED], judge: { ...JUDGED.judge, samples: 1 } };
  write("every-judge.jsonl", jsonl(talks), everyJudge);
  const reworded = await paying(() => space.evaluate(["every-judge.jsonl"], released));
  const blocked = await failSomeRows();
  const { latest, requested, monitor } = await serve();
  const interrupted: Record<string, Awaited<ReturnType<typeof interrupt>>> = {};
  for (const file of INTERRUPTED_FILES) interrupted[file] = await interrupt(file);

  const exports: Record<string, Record<string, string>> = {};
  for (const [file, { summary }] of Object.entries(finished)) {
    const all = await Promise.all(FORMATS.map((format) => exported(summary.run.id, format, released)));
    exports[file] = Object.assign({}, ...all);
  }
  const list = await json(["runs"], released);
  return {
    ...space,
    json,
    exported,
    paying,
    finished,
    exports,
    reworded,
    blocked,
    interrupted,
    latest,
    requested,
    monitor,
    list,
  };
}
