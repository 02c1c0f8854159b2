/** Times single-row evaluateInstances requests: `node bench/vertex.ts DATA_FOLDER`. Exits with 1 if the target is missed. */
import { startServe } from "../test/support/serve.ts";
import { checkGoal, MACHINE } from "./support/measure.ts";
import { CONNECTIONS, timeRequests } from "./support/vertex-requests.ts";

const TARGET = { perSecond: 3000, p99: 20 };

const [data] = process.argv.slice(2);
if (!data) throw new Error("Usage: node bench/vertex.ts DATA_FOLDER");
await using serve = await startServe();
const { count, seconds, cpuSeconds, latencies } = await timeRequests(serve, data);
const [perSecond, cpu] = [count / seconds, cpuSeconds / count];
const [p50, p99] = [0.5, 0.99].map((share) => latencies[Math.floor(share * count)]!) as [number, number];
console.log(
  `${MACHINE}\nevaluateInstances: ${perSecond.toFixed(0)} requests/s over ${CONNECTIONS} connections, ` +
    `p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms, ${(cpu * 1e6).toFixed(0)} µs of server CPU each`,
);
checkGoal(perSecond >= TARGET.perSecond && p99 < TARGET.p99);
