/** Sends single-row evaluateInstances requests to `serve`, and checks each reply against `evalweir run`. */
import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Serve } from "../../test/support/serve.ts";
import { inputFile } from "./inputs.ts";
import { cpuSecondsOf, sized } from "./measure.ts";

const ROWS = sized(2000, 10);
export const CONNECTIONS = 16;
const PATH = "/v1/projects/p/locations/l:evaluateInstances?%24alt=json%3Benum-encoding%3Dint";

/** Each metric as a spec has it, and as a request does. */
const METRICS = [
  [{ metric: "exact_match" }, "exactMatch", {}],
  [{ metric: "bleu", use_effective_order: false }, "bleu", {}],
  [{ metric: "rouge_1" }, "rouge", { rougeType: "rouge1" }],
  [{ metric: "rouge_2" }, "rouge", { rougeType: "rouge2" }],
  [{ metric: "rouge_l_sum" }, "rouge", { rougeType: "rougeLsum" }],
] as const;

export async function timeRequests(serve: Serve, data: string) {
  const dataset = await inputFile(data, "sentences", ROWS);
  const ours = await serve.run(dataset, { metrics: METRICS.map(([entry]) => entry) });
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
  await send(serve, calls, calls.length);

  const count = 5 * calls.length;
  const [started, cpuBefore] = [performance.now(), cpuSecondsOf(serve.pid)];
  const latencies = await send(serve, calls, count);
  const seconds = (performance.now() - started) / 1000;
  return { count, seconds, cpuSeconds: cpuSecondsOf(serve.pid) - cpuBefore, latencies };
}

/** Checks every reply, and gives the latencies in ascending order. */
async function send(serve: Serve, calls: { body: string; reply: string }[], count: number) {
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
