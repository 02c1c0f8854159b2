/**
 * Real scorer processes against a local server: how much of a fixed quota they use and how many calls are refused, and
 * then how long a job takes when calls are refused at random, with 429 or with 503.
 * node bench/quota.ts [--quota CALLS_A_MINUTE] [--minutes N] [--kind sliding|fixed|bucket] [--rows N]
 */
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { z } from "zod";
import { openLocalBackend } from "../shared/backends/local/index.ts";
import type { Rpm } from "../shared/models/model.ts";
import { ModelSession } from "../shared/models/session.ts";
import { readModelSettings } from "../shared/models/settings.ts";
import { MINUTE, SECOND } from "../shared/util/clock.ts";
import { RowFailure } from "../shared/util/errors.ts";
import { ProcessState } from "../shared/util/process-state.ts";
import { type ModelServer, startModelServer } from "../test/fakes/model-server.ts";
import { lowestUse, refuseAtRandom } from "../test/fakes/quota.ts";
import { percent } from "./support/measure.ts";

const ROWS_A_BATCH = 200;
const BATCHES_AT_ONCE = 8;
const SCORERS = [1, 4];

const { values } = parseArgs({
  options: {
    quota: { type: "string", default: "1200" },
    minutes: { type: "string", default: "2" },
    kind: { type: "string", default: "sliding" },
    rows: { type: "string", default: "2000" },
    shares: { type: "string", default: "0.05,0.2,0.5" },
    scorer: { type: "string" },
  },
});
const [quota, minutes] = [Number(values.quota), Number(values.minutes)];
const kind = z.enum(["sliding", "fixed", "bucket"]).parse(values.kind);

interface Job {
  rpm: Rpm;
  /** For each scorer. Left out, it goes on until it is stopped. */
  rows?: number;
}

/** Scores batch after batch of new rows. */
async function score({ home, rpm, rows = Infinity }: Job & { home: string }): Promise<void> {
  const { store, clock } = openLocalBackend(home);
  const settings = readModelSettings(process.env);
  const state = new ProcessState();
  const lanes = Array.from({ length: BATCHES_AT_ONCE }, async () => {
    while (rows > 0) {
      const length = Math.min(rows, ROWS_A_BATCH);
      rows -= length;
      const models = new ModelSession({
        state,
        store,
        clock,
        settings,
        account: "bench",
        generationScope: "bench",
        budget: { usd: 100, maxCalls: 0 },
        cache: { read: true, write: true },
        signal: new AbortController().signal,
      });
      const replies = Array.from({ length }, () =>
        models
          .ask(
            { model: settings.judgeModel, messages: [{ role: "user", text: crypto.randomUUID() }] },
            { parse: ({ text }) => text, cache: { sample: 0 }, rpm },
          )
          .catch((error: unknown) => {
            if (!(error instanceof RowFailure)) throw error;
          }),
      );
      await Promise.all(replies);
      await models.close();
    }
  });
  await Promise.all(lanes);
}

/** Runs the scorers until all are done, or until `ms` after the first call. */
async function run(server: ModelServer, processes: number, job: Job, ms: number): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), "evalweir-quota-"));
  const scorers = Array.from({ length: processes }, () =>
    fork(import.meta.filename, ["--scorer", JSON.stringify({ home, ...job })], { env: server.env }),
  );
  const exits = Promise.all(scorers.map((scorer) => once(scorer, "exit")));
  while (server.calls.length === 0 && scorers.every(({ exitCode }) => exitCode === null)) await sleep(10);
  await Promise.race([exits, sleep(ms, undefined, { ref: false })]);
  const isAsExpected = scorers.every(({ exitCode }) => exitCode === (job.rows ? 0 : null));
  for (const scorer of scorers) scorer.kill();
  await exits;
  await rm(home, { recursive: true });
  if (!isAsExpected) throw new Error("A scorer failed, or did not finish in time.");
}

async function onQuota(processes: number, rpm: Rpm): Promise<Record<string, string | number>> {
  await using server = await startModelServer({ latencyMs: SECOND, quota: { calls: quota, kind } });
  await run(server, processes, { rpm }, minutes * MINUTE + 2 * SECOND);
  const start = server.calls[0]!.at;
  const calls = server.calls.filter(({ at }) => at < start + minutes * MINUTE);
  const times = (code: number): number[] =>
    calls.filter(({ status }) => status === code).map(({ at }) => at - start);
  // A bucket starts full, which is a minute's calls more, though a set rate does not draw on them.
  const initial = kind === "bucket" && rpm === "auto" ? quota : 0;
  return {
    processes,
    rpm,
    calls: calls.length,
    "lowest use from 30 s": percent(lowestUse(times(200), quota, Math.ceil(minutes * 60), initial)),
    refused: percent(times(429).length / calls.length),
  };
}

/** Seconds from the first call to the last, and the rows that failed. */
async function atRandom(processes: number, share: number, status: 429 | 503): Promise<[number, number]> {
  const isRefused = refuseAtRandom(share);
  await using server = await startModelServer({
    reply: ({ at }) => (isRefused(at) ? { status, latencyMs: 50 } : { text: "Fine.", latencyMs: SECOND }),
  });
  const rows = Math.ceil(Number(values.rows) / processes);
  await run(server, processes, { rpm: "auto", rows }, 5 * MINUTE);
  const answered = server.calls.filter((call) => call.status === 200).length;
  return [(server.calls.at(-1)!.at - server.calls[0]!.at) / SECOND + 1, rows * processes - answered];
}

if (values.scorer) {
  await score(JSON.parse(values.scorer));
  process.disconnect!();
} else {
  if (minutes > 0) {
    console.log(`${quota} calls a minute (${kind}), 1 s replies, ${minutes} minutes from the first call`);
    const rates: Rpm[] = [quota, "auto"];
    console.table(await Promise.all(rates.flatMap((rpm) => SCORERS.map((count) => onQuota(count, rpm)))));
  }
  for (const share of values.shares.split(",").filter(Boolean).map(Number)) {
    for (const processes of SCORERS) {
      // Side by side, so that the machine's load weighs on both alike.
      const [[with429, lost429], [with503, lost503]] = await Promise.all([
        atRandom(processes, share, 429),
        atRandom(processes, share, 503),
      ]);
      console.log(
        `${values.rows} rows, ${percent(share)} refused at random, ${processes} scorers: ` +
          `${with429.toFixed(1)} s with 429 (${lost429} failed), ${with503.toFixed(1)} s with 503 (${lost503} failed), ` +
          `ratio ${(with429 / with503).toFixed(2)}`,
      );
    }
  }
}
