/**
 * Holds `serve` at a steady rate of spans. Then gives it and Arize Phoenix the same spans as fast as each takes them.
 *
 *   node bench/otlp.ts [--rate 10000] [--seconds 60] [--only steady|intake]
 *
 * The sender shares the machine with the server. The smoke test leaves Phoenix out.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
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
    only: { type: "string" },
  },
});
const GOAL = { delaySeconds: 10, memoryGrowth: 1.25, timesPhoenix: 5 };
const CONNECTIONS = 4;
const round = (value: number) => +value.toFixed(1);

async function post(url: string, body: Uint8Array<ArrayBuffer>) {
  const headers = { "content-type": "application/x-protobuf" };
  for (let refusals = 0; ; refusals++) {
    const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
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
  onPoll = () => {},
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
    for (let [count, grewAt] = [0, 0]; count < spans; onPoll()) {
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
  const megabytes: number[] = [];
  const rss = () => Number(execFileSync("ps", ["-o", "rss=", "-p", String(serve.pid)]));
  const cpuBefore = cpuSecondsOf(serve.pid);
  const taken = async () => (await view()).events.scored * SPANS_PER_TRACE;
  const fed = await feed(url, wanted, rate, taken, () => void megabytes.push(Math.round(rss() / 1024)));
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

/** With its default SQLite database. A span is taken in once it is stored; Phoenix acknowledges it before that. */
async function phoenix(wanted: number, folder: string) {
  const program = join(dirname(pythonWith(join(import.meta.dirname, "otlp/requirements.txt"))), "phoenix");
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
  const child = spawn(program, ["serve"], { env, stdio: ["ignore", "ignore", "inherit"] });
  const closed = once(child, "close");
  try {
    const url = `http://127.0.0.1:${env.PHOENIX_PORT}`;
    while (!(await fetch(`${url}/healthz`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error("Phoenix did not start.");
      await setTimeout(200);
    }
    using database = new DatabaseSync(join(folder, "phoenix.db"), { readOnly: true, timeout: 10_000 });
    const count = database.prepare("SELECT count(*) AS spans FROM spans");
    const cpuBefore = cpuSecondsOf(child.pid!);
    const fed = await feed(url, wanted, Infinity, async () => Number(count.get()!.spans));
    return { ...fed, cpuSeconds: cpuSecondsOf(child.pid!) - cpuBefore };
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
  spans_per_second: Math.round(spans / seconds),
  cpu_microseconds_per_span: Math.round((1e6 * cpuSeconds) / spans),
});

console.log(MACHINE, `\n${Math.round(requestNumber(1, 2).length / SPANS_PER_REQUEST)} bytes a span`);
if (values.only !== "intake") {
  const rate = Number(values.rate);
  const held = await evalweir(rate * Number(values.seconds), rate, { window: "20s" });
  const sixth = held.megabytes.length / 6;
  const peaks = [0, 1, 2, 3, 4, 5].map((i) =>
    Math.max(...held.megabytes.slice(i * sixth, (i + 1) * sixth + 1)),
  );
  const isFlat = Math.max(...peaks.slice(4)) <= GOAL.memoryGrowth * Math.max(...peaks.slice(0, 3));
  console.log({
    rate,
    cpu_microseconds_per_span: figuresOf(held).cpu_microseconds_per_span,
    longest_seconds_from_root_to_score: round(held.longestDelay),
    peak_megabytes_over_time: peaks,
    pushed_back: held.pushedBack,
    goals_met: checkGoal(held.longestDelay <= GOAL.delaySeconds && isFlat),
  });
}
if (values.only !== "steady") {
  const ours = figuresOf(await evalweir(sized(200_000, 500), Infinity, { trace_quiet: "2s" }));
  console.log({ evalweir: ours });
  if (!IS_SMOKE_TEST) {
    const theirs = figuresOf(await inScratch((folder) => phoenix(2000, folder)));
    const times = ours.spans_per_second / theirs.spans_per_second;
    console.log({
      phoenix: theirs,
      times_as_fast: round(times),
      goal_met: checkGoal(times >= GOAL.timesPhoenix),
    });
  }
}
