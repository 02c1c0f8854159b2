/** Times single-row evaluateInstances requests: `node bench/vertex.ts DATA_FOLDER`. Exits with 1 if the target is missed. */
import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { startServe } from "../test/sdks/harness.ts";
import { inputFile } from "./inputs.ts";
import { cpuSecondsOf, MACHINE } from "./measure.ts";

const TARGET = { perSecond: 3000, p99: 20 };
const ROWS = 2000;
const CONNECTIONS = 16;
const PATH = "/v1/projects/p/locations/l:evaluateInstances?%24alt=json%3Benum-encoding%3Dint";

/** Each metric as a spec has it, and as a request does. */
const METRICS = [
  [{ metric: "exact_match" }, "exactMatch", {}],
  [{ metric: "bleu", use_effective_order: false }, "bleu", {}],
  [{ metric: "rouge_1" }, "rouge", { rougeType: "rouge1" }],
  [{ metric: "rouge_2" }, "rouge", { rougeType: "rouge2" }],
  [{ metric: "rouge_l_sum" }, "rouge", { rougeType: "rougeLsum" }],
] as const;

const [data] = process.argv.slice(2);
if (!data) throw new Error("Usage: node bench/vertex.ts DATA_FOLDER");
const dataset = await inputFile(data, "sentences", ROWS);
await using serve = await startServe();
console.log(MACHINE);

const ours = await serve.run(dataset, { metrics: METRICS.map(([entry]) => entry) });
await timeRequests();

async function timeRequests() {
  const calls = ours.metrics_table.flatMap((row: any) =>
    METRICS.map(([{ metric }, name, metricSpec]) => ({
      body: JSON.stringify({
        [`${name}Input`]: { metricSpec, instances: [{ prediction: row.response, reference: row.reference }] },
      }),
      reply: JSON.stringify({
        [`${name}Results`]: { [`${name}MetricValues`]: [{ score: row[`${metric}/score`] }] },
      }),
    })),
  );
  await send(calls, calls.length);

  const count = 5 * calls.length;
  const [started, cpuBefore] = [performance.now(), cpuSecondsOf(serve.pid)];
  const latencies = await send(calls, count);
  const perSecond = count / ((performance.now() - started) / 1000);
  const cpu = (cpuSecondsOf(serve.pid) - cpuBefore) / count;
  const [p50, p99] = [0.5, 0.99].map((share) => latencies[Math.floor(share * count)]!) as [number, number];
  console.log(
    `evaluateInstances: ${perSecond.toFixed(0)} requests/s over ${CONNECTIONS} connections, ` +
      `p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms, ${(cpu * 1e6).toFixed(0)} µs of server CPU each`,
  );
  if (perSecond < TARGET.perSecond || p99 >= TARGET.p99) process.exitCode = 1;
}

/** Checks every reply, and gives the latencies in ascending order. */
async function send(calls: { body: string; reply: string }[], count: number) {
  const agent = new Agent({ keepAlive: true });
  const options = { port: new URL(serve.url).port, host: "127.0.0.1", path: PATH, method: "POST", agent };
  const latencies = new Float64Array(count);
  let next = 0;
  async function connection() {
    for (let i; (i = next++) < count;) {
      const { body, reply } = calls[i % calls.length]!;
      const started = performance.now();
      const answer = await new Promise((resolve, reject) =>
        request(options, (response) => resolve(text(response)))
          .on("error", reject)
          .end(body),
      );
      latencies[i] = performance.now() - started;
      assert.equal(answer, reply);
    }
  }
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  agent.destroy();
  return latencies.sort();
}
