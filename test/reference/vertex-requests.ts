/**
 * Replays requests that were recorded from Google's clients against `evalweir serve`, and checks that each
 * reply has every field of the one that the client accepted. The recording is not part of this project.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { startModelServer } from "../fakes/model-server.ts";
import { startServe } from "../support/serve.ts";
import { hashingJudge } from "../fakes/hashing-judge.ts";
import { readJson } from "./outside.ts";

interface Recorded {
  name: string;
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: unknown;
  acceptedResponse: { done?: boolean };
}

/** Where our answer differs in kind from the recorded stand-in: the reason of an error, or the form of a result. */
const EXPECTED: Record<string, string | object> = {
  comet: "MODEL_MISSING",
  metricx: "MODEL_MISSING",
  "pointwise-multimodal": "UNIMPLEMENTED",
  "genai-llm-metric": { metricResults: [{ score: 1, explanation: "" }] },
};

const { requests } = readJson<{ requests: Recorded[] }>("reference/vertex-requests.json");

/** True if `actual` has every field of `expected`, with the same type. */
function covers(actual: unknown, expected: unknown): boolean {
  if (typeof expected !== typeof actual || actual === null) return false;
  if (typeof expected !== "object") return true;
  return Object.entries(expected!).every(([key, value]) =>
    covers((actual as Record<string, unknown>)[key], value),
  );
}

await using models = await startModelServer({ reply: hashingJudge });
await using serve = await startServe(models.env);
serve.write("b/in.jsonl", [{ prediction: "the gate is open", reference: "the gate is shut" }]);
let operation = "";

async function send({ method, url, headers, body }: Recorded): Promise<Record<string, any>> {
  const path = url.replace(/projects\/.*\/operations\/\d+/, operation);
  const response = await fetch(serve.url + path, { method, headers, body: JSON.stringify(body) });
  return (await response.json()) as Record<string, any>;
}

let failures = 0;
for (const request of requests) {
  let reply = await send(request);
  for (let polls = 0; request.acceptedResponse.done && !reply.done && polls < 100; polls++)
    reply = await sleep(100).then(() => send(request));
  operation = reply.name ?? operation;
  const expected = EXPECTED[request.name] ?? request.acceptedResponse;
  const isRefused = typeof expected === "string";
  const passed = isRefused ? reply.error?.details?.[0].reason === expected : covers(reply, expected);
  if (!passed) failures++;
  const note = passed ? (isRefused ? ` (refused: ${expected})` : "") : `: ${JSON.stringify(reply)}`;
  console.log(`${passed ? "✓" : "✗"} ${request.name}${note}`);
}
console.log(`${requests.length - failures} of ${requests.length} as expected`);
process.exitCode = failures > 0 || requests.length === 0 ? 1 : 0;
