/**
 * Holds `serve` at a steady rate of events, kills it, and checks what it counted.
 *
 *   node bench/monitor.ts [--rate 5000] [--seconds 60] [--batch 100]
 *
 * `--batch 1` sends each event in a request of its own. The sender shares the machine with the server. Linux only.
 */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { MonitorView } from "../shared/monitors/view.ts";
import { sentencePairs } from "../test/support/rows.ts";
import { spawnServe } from "../test/support/serve.ts";
import { cpuSecondsOf, megabytesOf } from "./support/measure.ts";

const { values } = parseArgs({
  options: {
    rate: { type: "string", default: "5000" },
    seconds: { type: "string", default: "60" },
    batch: { type: "string", default: "100" },
  },
});
const [rate, seconds, batch] = [Number(values.rate), Number(values.seconds), Number(values.batch)];
const SPEC = "metrics: [exact_match, bleu, rouge_l]\nslice_by: [group]\nmonitor: { window: 20s }\n";
const ROWS = sentencePairs(1000).map(({ id: _, ...row }) => JSON.stringify(row).slice(1));
const CONNECTIONS = 256;
const agent = new Agent({ keepAlive: true });

const home = mkdtempSync(join(tmpdir(), "evalweir-bench-"));
mkdirSync(join(home, "inbox/monitors/bench"), { recursive: true });
writeFileSync(join(home, "inbox/monitors/bench/evalweir.yaml"), SPEC);

await using servers = new AsyncDisposableStack();
async function serve() {
  const server = servers.use(await spawnServe(["--home", home]));
  return { ...server, url: `${server.url}/v1/monitors/bench` };
}

/** The status, or 0 if there was no answer. */
function post(url: string, first: number): Promise<number> {
  const lines = Array.from(
    { length: batch },
    (_, i) => `{"id":${first + i},${ROWS[(first + i) % ROWS.length]}`,
  );
  return new Promise((resolve) =>
    request(`${url}/events`, { method: "POST", agent }, (answer) => resolve(answer.resume().statusCode!))
      .on("error", () => resolve(0))
      .end(lines.join("\n")),
  );
}

async function scoredAt(url: string): Promise<number> {
  return ((await (await fetch(`${url}?windows=1`)).json()) as MonitorView).events.scored;
}

/** The count once it has reached `least`, or after a minute. */
async function scoredOnce(url: string, least: number): Promise<number> {
  const deadline = Date.now() + 60_000;
  while ((await scoredAt(url)) < least && Date.now() < deadline) await setTimeout(100);
  return scoredAt(url);
}

let server = await serve();
const start = performance.now();
const elapsed = (): number => (performance.now() - start) / 1000;
/** The first event of each request that got no acknowledgement. */
const unacknowledged: number[] = [];
let [sent, pushedBack] = [0, 0];

async function send(first: number): Promise<boolean> {
  for (;;) {
    const status = await post(server.url, first);
    if (status !== 429) return status === 202;
    pushedBack++;
    await setTimeout(1000);
  }
}

/** Keeps to the schedule, so that a slow server shows as delay, and not as less load. */
async function sendUntilKilled(): Promise<void> {
  for (;;) {
    const first = (sent += batch) - batch;
    const early = first / rate - elapsed();
    if (early > 0) await setTimeout(1000 * early);
    if (!(await send(first))) return void unacknowledged.push(first);
  }
}
const senders = Array.from({ length: Math.ceil(CONNECTIONS / Math.sqrt(batch)) }, sendUntilKilled);

const delays: number[] = [];
const memory: number[] = [];
while (elapsed() < seconds) {
  await setTimeout(250);
  const scored = await scoredAt(server.url);
  delays.push(Math.max(0, elapsed() - scored / rate));
  if (elapsed() >= ((memory.length + 1) * seconds) / 6) memory.push(megabytesOf(server.pid));
}
const cpuSeconds = cpuSecondsOf(server.pid);
await server.kill();
await Promise.all(senders);
const acknowledged = sent - unacknowledged.length * batch;

server = await serve();
const afterKill = await scoredOnce(server.url, acknowledged);
await Promise.all([...unacknowledged, 0].map(send));
await scoredOnce(server.url, sent);
// An event that is counted twice may come last.
await setTimeout(3000);
const afterResending = await scoredAt(server.url);
await server.kill();
agent.destroy();
rmSync(home, { recursive: true });

delays.sort((a, b) => a - b);
console.log({
  rate,
  events_per_request: batch,
  delay_seconds: { median: +delays[delays.length >> 1]!.toFixed(2), max: +delays.at(-1)!.toFixed(2) },
  megabytes_over_time: memory,
  server_cpu_microseconds_per_event: Math.round((1e6 * cpuSeconds) / acknowledged),
  pushed_back: pushedBack,
  sent,
  acknowledged,
  counted_after_kill: afterKill,
  counted_after_resending: afterResending,
});
if (afterKill < acknowledged || afterResending !== sent)
  throw new Error("Events were lost, or counted twice.");
