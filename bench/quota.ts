/**
 * How much of a fixed quota the scorers use, and how many of their calls are refused.
 * node bench/quota.ts [--quota CALLS_A_MINUTE] [--minutes N] [--kind sliding|fixed|bucket]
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
import { ProcessState } from "../shared/util/process-state.ts";
import { startModelServer } from "../test/fakes/model-server.ts";

const ROWS_A_BATCH = 200;
const BATCHES_AT_ONCE = 3;

const { values } = parseArgs({
  options: {
    quota: { type: "string", default: "1200" },
    minutes: { type: "string", default: "3" },
    kind: { type: "string", default: "sliding" },
    scorer: { type: "string" },
  },
});
const [quota, minutes] = [Number(values.quota), Number(values.minutes)];
const kind = z.enum(["sliding", "fixed", "bucket"]).parse(values.kind);

/** Scores batch after batch of new rows until it is stopped. */
async function score({ home, rpm }: { home: string; rpm: Rpm }): Promise<void> {
  const { store, clock } = openLocalBackend(home);
  const settings = readModelSettings(process.env);
  const state = new ProcessState();
  const lanes = Array.from({ length: BATCHES_AT_ONCE }, async () => {
    for (;;) {
      const models = new ModelSession({
        state,
        store,
        clock,
        settings,
        account: "bench",
        generationScope: "bench",
        budget: { usd: 25, maxCalls: 0 },
        cache: { read: true, write: true },
        signal: new AbortController().signal,
      });
      const rows = Array.from({ length: ROWS_A_BATCH }, () =>
        models.ask(
          { model: settings.judgeModel, messages: [{ role: "user", text: crypto.randomUUID() }] },
          { parse: ({ text }) => text, cache: { sample: 0 }, rpm },
        ),
      );
      await Promise.all(rows);
      await models.close();
    }
  });
  await Promise.all(lanes);
}

async function measure(processes: number, rpm: Rpm): Promise<Record<string, string | number>> {
  await using server = await startModelServer({ latencyMs: SECOND, quota: { calls: quota, kind } });
  const home = await mkdtemp(join(tmpdir(), "evalweir-quota-"));
  const scorers = Array.from({ length: processes }, () =>
    fork(import.meta.filename, ["--scorer", JSON.stringify({ home, rpm })], { env: server.env }),
  );
  const exits = scorers.map((scorer) => once(scorer, "exit"));
  try {
    while (server.calls.length === 0 && scorers.every(({ exitCode }) => exitCode === null)) await sleep(10);
    const hasExited = await Promise.race([
      ...exits,
      sleep(minutes * MINUTE + 2 * SECOND, false, { ref: false }),
    ]);
    if (hasExited) throw new Error("A scorer stopped early.");
  } finally {
    for (const scorer of scorers) scorer.kill();
    await Promise.all(exits);
    await rm(home, { recursive: true });
  }

  const end = (server.calls[0]?.at ?? 0) + minutes * MINUTE;
  const calls = server.calls.filter(({ at }) => at < end);
  const count = (code: number): number => calls.filter(({ status }) => status === code).length;
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
  // A bucket starts full, which is a minute's calls more, though a set rate does not draw on them.
  const available = quota * (minutes + (kind === "bucket" && rpm === "auto" ? 1 : 0));
  return {
    processes,
    rpm,
    calls: calls.length,
    "quota used": percent(count(200) / available),
    refused: percent(count(429) / calls.length),
  };
}

if (values.scorer) {
  await score(JSON.parse(values.scorer));
} else {
  console.log(`${quota} calls a minute (${kind}), 1 s replies, ${minutes} minutes from the first call`);
  console.table(
    await Promise.all([measure(1, quota), measure(4, quota), measure(1, "auto"), measure(4, "auto")]),
  );
}
