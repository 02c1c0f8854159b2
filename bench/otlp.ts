/**
 * Holds `serve` at a steady rate of spans. Then gives it and Arize Phoenix the same spans as fast as each takes them.
 * Memory is flat if its peak in the second half of the time is within a tenth of that in the third sixth.
 *
 *   node bench/otlp.ts [--rate 10000] [--seconds 60] [--spans 200000] [--only steady|intake]
 *
 * The sender shares the machine with the server. The smoke test leaves Phoenix out.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { MonitorView } from "../shared/monitors/view.ts";
import { pythonWith } from "../test/support/python.ts";
import { startServe } from "../test/support/serve.ts";
import { checkGoal, cpuSecondsOf, inScratch, IS_SMOKE_TEST, MACHINE, sized } from "./support/measure.ts";
import { requestNumber, SPANS_PER_REQUEST, SPANS_PER_TRACE } from "./otlp/requests.ts";

const { values } = parseArgs({
  options: {
    rate: { type: "string", default: "10000" },
    seconds: { type: "string", default: "60" },
    spans: { type: "string", default: "200000" },
    only: { type: "string" },
  },
});
const GOAL = { rate: 10_000, seconds: 60, delaySeconds: 10, memoryGrowth: 1.1, timesPhoenix: 5 };
const PHOENIX = { spans: 10_000, seconds: 30, limitSeconds: 240 };
const CONNECTIONS = 4;
const round = (value: number) => +value.toFixed(1);

async function post(url: string, body: Uint8Array<ArrayBuffer>, signal?: AbortSignal) {
  const headers = { "content-type": "application/x-protobuf" };
  for (let refusals = 0; ; refusals++) {
    const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body, signal });
    await response.arrayBuffer();
    if (response.ok) return refusals;
    if (![429, 503].includes(response.status)) throw new Error(`${url} answered ${response.status}`);
    await setTimeout(250);
  }
}

/** Sends whole traces at `rate` spans a second, and polls how many spans have been taken in, until all are. */
async function feed(
  url: string,
  wanted: number,
  rate: number,
  taken: () => Promise<number>,
  onPoll: (seconds: number) => void,
) {
  const requests = Math.ceil(wanted / SPANS_PER_REQUEST);
  const spans = requests * SPANS_PER_REQUEST;
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  const dueAt = (request: number) => (request * SPANS_PER_REQUEST) / rate;
  let [next, pushedBack, longestDelay] = [0, 0, 0];
  async function send() {
    for (let request; (request = next++) <= requests;) {
      if (dueAt(request) > elapsed()) await setTimeout(1000 * (dueAt(request) - elapsed()));
      const refusals = await post(url, requestNumber(request, requests));
      pushedBack += refusals;
    }
  }
  async function poll() {
    for (let [count, grewAt] = [0, 0]; count < spans; onPoll(elapsed())) {
      await setTimeout(200);
      const now = await taken();
      // From when the oldest root not yet seen was due to be sent, so that a slow server shows as delay.
      longestDelay = Math.max(longestDelay, elapsed() - dueAt(Math.floor(count / SPANS_PER_REQUEST) + 1));
      if (now > count) [count, grewAt] = [now, elapsed()];
      if (count > spans || elapsed() - grewAt > 120)
        throw new Error(`${count} of ${spans} spans were counted.`);
    }
  }
  await Promise.all([poll(), ...Array.from({ length: CONNECTIONS }, send)]);
  return { spans, seconds: elapsed(), pushedBack, longestDelay };
}

async function evalweir(wanted: number, rate: number, options: object) {
  await using serve = await startServe();
  const metrics = ["json_valid", { metric: "column", column: "input_tokens", name: "tokens" }];
  serve.write("inbox/monitors/bench/evalweir.yaml", [{ metrics, monitor: options }]);
  const url = `${serve.url}/v1/monitors/bench`;
  const view = async () => (await (await fetch(`${url}?windows=2`)).json()) as MonitorView;
  const megabytes = [0, 0, 0, 0, 0, 0];
  const rss = () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${serve.pid}/status`, "utf8"))![1]);
  const cpuBefore = cpuSecondsOf(serve.pid);
  const taken = async () => (await view()).events.scored * SPANS_PER_TRACE;
  const fed = await feed(url, wanted, rate, taken, (seconds) => {
    // What follows the last request counts to the last sixth.
    const sixth = Math.min(5, Math.floor((6 * seconds * rate) / wanted));
    megabytes[sixth] = Math.max(megabytes[sixth]!, Math.round(rss() / 1024));
  });
  for (const { summary_metrics: means } of (await view()).windows) {
    if (means["json_valid/mean"] !== 1 || Math.abs(means["tokens/mean"]! - 200) > 1e-6)
      throw new Error("A trace was scored without some of its spans.");
  }
  return { ...fed, megabytes, cpuSeconds: cpuSecondsOf(serve.pid) - cpuBefore };
}

async function freePort() {
  await using server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return String((server.address() as AddressInfo).port);
}

/**
 * With its default SQLite database. Phoenix acknowledges a span before it stores it, so this counts those that it has
 * stored within a fixed time, and times them up to the last that it stored.
 */
async function phoenix(folder: string) {
  const python = pythonWith(join(import.meta.dirname, "otlp/requirements.txt"));
  const env = {
    HOME: folder,
    PHOENIX_WORKING_DIR: folder,
    PHOENIX_HOST: "127.0.0.1",
    PHOENIX_PORT: await freePort(),
    PHOENIX_GRPC_PORT: await freePort(),
    PHOENIX_TELEMETRY_ENABLED: "false",
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
    PHOENIX_DISABLE_MODEL_COST_AUTO_UPDATE: "true",
    PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
    PHOENIX_ALLOWED_SANDBOX_PROVIDERS: "NONE",
  };
  const child = spawn(python, ["-m", "phoenix.server.main", "serve"], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const closed = once(child, "close");
  try {
    const url = `http://127.0.0.1:${env.PHOENIX_PORT}`;
    while (!(await fetch(`${url}/healthz`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error("Phoenix did not start.");
      await setTimeout(200);
    }
    using database = new DatabaseSync(join(folder, "phoenix.db"), { readOnly: true, timeout: 10_000 });
    const count = database.prepare("SELECT count(*) AS spans FROM spans");
    const storedSpans = () => Number(count.get()!.spans);
    const requests = Math.ceil(PHOENIX.spans / SPANS_PER_REQUEST);
    // The first request is not timed, since Phoenix loads much of its code then. It has no roots.
    await post(url, requestNumber(0, requests));
    const untimed = (SPANS_PER_REQUEST / SPANS_PER_TRACE) * (SPANS_PER_TRACE - 1);
    for (const patience = AbortSignal.timeout(1000 * PHOENIX.limitSeconds); storedSpans() < untimed;) {
      if (patience.aborted) throw new Error(`Phoenix stored ${storedSpans()} of its first ${untimed} spans.`);
      await setTimeout(200);
    }

    const cpuBefore = cpuSecondsOf(child.pid!);
    const start = performance.now();
    const signal = AbortSignal.timeout(1000 * PHOENIX.seconds);
    let stored = { spans: 0, seconds: 0, cpuSeconds: 0 };
    async function send() {
      for (let request = 1; request <= requests; request++)
        await post(url, requestNumber(request, requests), signal);
    }
    async function poll() {
      // Phoenix commits in batches, and a rate needs several.
      const isTimeUp = () => signal.aborted && stored.spans >= SPANS_PER_REQUEST;
      while (!isTimeUp() && untimed + stored.spans < requests * SPANS_PER_REQUEST) {
        await setTimeout(200);
        const [spans, seconds] = [storedSpans() - untimed, (performance.now() - start) / 1000];
        if (spans > stored.spans)
          stored = { spans, seconds, cpuSeconds: cpuSecondsOf(child.pid!) - cpuBefore };
        if (seconds > PHOENIX.limitSeconds) throw new Error(`Phoenix stored only ${spans} spans.`);
      }
    }
    const unlessTimeIsUp = (error: unknown) => {
      if (!signal.aborted) throw error;
    };
    await Promise.all([send().catch(unlessTimeIsUp), poll()]);
    return stored;
  } finally {
    child.kill("SIGKILL");
    await closed;
  }
}

const figuresOf = ({
  spans,
  seconds,
  cpuSeconds,
}: {
  spans: number;
  seconds: number;
  cpuSeconds: number;
}) => ({
  spans,
  spans_per_second: round(spans / seconds),
  cpu_microseconds_per_span: Math.round((1e6 * cpuSeconds) / spans),
});

console.log(MACHINE, `\n${Math.round(requestNumber(1, 2).length / SPANS_PER_REQUEST)} bytes a span`);
if (values.only !== "intake") {
  const rate = Number(values.rate);
  const held = await evalweir(rate * Number(values.seconds), rate, { window: "20s" });
  const peaks = held.megabytes;
  const isFlat = Math.max(...peaks.slice(3)) <= GOAL.memoryGrowth * peaks[2]!;
  const isPrompt = held.longestDelay <= GOAL.delaySeconds;
  console.log({
    rate,
    cpu_microseconds_per_span: figuresOf(held).cpu_microseconds_per_span,
    longest_seconds_from_root_to_score: round(held.longestDelay),
    peak_megabytes_over_time: peaks,
    pushed_back: held.pushedBack,
    memory_is_flat: isFlat,
    goals_met: checkGoal(isPrompt && isFlat && rate >= GOAL.rate && Number(values.seconds) >= GOAL.seconds),
  });
}
if (values.only !== "steady") {
  const ours = figuresOf(await evalweir(sized(Number(values.spans), 500), Infinity, { trace_quiet: "2s" }));
  console.log({ evalweir: ours });
  if (!IS_SMOKE_TEST) {
    const theirs = figuresOf(await inScratch(phoenix));
    const times = ours.spans_per_second / theirs.spans_per_second;
    console.log({
      phoenix: theirs,
      times_as_fast: round(times),
      goal_met: checkGoal(times >= GOAL.timesPhoenix),
    });
  }
}
