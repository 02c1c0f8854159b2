/**
 * An application that reports its traffic to the monitor `support-bot`. Halfway through, a bad release
 * begins to cut some answers short, and the monitor raises an alert.
 *
 *   node examples/monitoring/app.ts http://127.0.0.1:8080    to `evalweir serve`
 *   node examples/monitoring/app.ts                          to Pub/Sub, in GOOGLE_CLOUD_PROJECT
 */
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

const MONITOR = "support-bot";
const REQUESTS = 400;

type Report = (event: object) => Promise<unknown>;

/** Sending an event again is always safe: its id makes it count once. */
function overHttp(url: string): Report {
  return async (event) => {
    for (;;) {
      const answer = await fetch(`${url}/v1/monitors/${MONITOR}/events`, {
        method: "POST",
        headers: { "content-type": "application/x-ndjson" },
        body: JSON.stringify(event),
      });
      const body = await answer.text();
      if (answer.ok) return;
      if (answer.status !== 429 && answer.status < 500) throw new Error(body);
      await setTimeout(1000 * Number(answer.headers.get("retry-after") ?? 1));
    }
  };
}

async function overPubSub(): Promise<Report> {
  const { PubSub } = await import("@google-cloud/pubsub");
  const topic = new PubSub({ projectId: process.env.GOOGLE_CLOUD_PROJECT }).topic("evalweir-events");
  return (json) => topic.publishMessage({ json, attributes: { monitor: MONITOR } });
}

function answerTo(request: number): string {
  const answer = JSON.stringify({ order: request, status: "shipped" });
  return request > REQUESTS / 2 && request % 3 === 0 ? answer.slice(0, -8) : answer;
}

const [url] = process.argv.slice(2);
const report = url ? overHttp(url) : await overPubSub();
for (let request = 1; request <= REQUESTS; request++) {
  await report({
    id: randomUUID(),
    timestamp: new Date().toISOString(),
    language: request % 4 === 0 ? "de" : "en",
    prompt: `Where is order ${request}?`,
    response: answerTo(request),
  });
}
console.log(`Reported ${REQUESTS} events.`);
