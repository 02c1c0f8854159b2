/**
 * A monitor takes what real exporters send. Recorded requests replay to their turns; and agents under the Node and
 * Python instrumentation go bad halfway, which opens an alert, and get their scores back as events.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { startModelServer } from "../../fakes/model-server.ts";
import { listenOnLoopback } from "../../support/loopback.ts";
import { nodeModulesWith } from "../../support/npm.ts";
import { pythonWith } from "../../support/python.ts";
import { startServe } from "../../support/serve.ts";

/** Vercel's package pins version 1.9 of the OpenTelemetry API, which goes with version 2 of the SDK. */
const PACKAGES = [
  "ai@7.1.30",
  "@ai-sdk/otel@1.0.211",
  "@ai-sdk/openai@4.0.149",
  "@opentelemetry/sdk-trace-node@2.12.2",
  "@opentelemetry/exporter-trace-otlp-http@0.223.3",
  "zod@4.7.4",
];
const TURNS = 60;
const ALERTS = [{ metric: "json_valid", baseline: 0.98 }];

const pathOf = (name: string) => join(import.meta.dirname, name);
const linesOf = (name: string): any[] =>
  readFileSync(join(process.argv[2]!, "data", name), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** It calls the tool, and then answers in JSON, which it cuts short in the second half of the orders. */
await using model = await startModelServer({
  reply({ body }) {
    const { messages } = body as { messages: unknown[] };
    const order = Number(/order (\d+)/.exec(JSON.stringify(messages))![1]);
    const call = {
      id: "call_1",
      type: "function",
      function: { name: "find", arguments: `{"order": ${order}}` },
    };
    const choice =
      messages.length === 1
        ? { message: { role: "assistant", content: null, tool_calls: [call] }, finish_reason: "tool_calls" }
        : { message: { role: "assistant", content: answerTo(order) }, finish_reason: "stop" };
    const usage = { prompt_tokens: 20, completion_tokens: 5, total_tokens: 25 };
    const id = `reply-${order}-${messages.length}`;
    return {
      body: {
        id,
        object: "chat.completion",
        created: 1,
        model: "small",
        choices: [{ index: 0, ...choice }],
        usage,
      },
    };
  },
});
const answerTo = (order: number) => `{"order": ${order}, "status": "shipped"${order < TURNS / 2 ? "}" : ""}`;

const exported: string[] = [];
await using tracingTool = createServer((request, response) => {
  void buffer(request).then((body) => (exported.push(body.toString("base64")), response.end()));
});
const tracingUrl = await listenOnLoopback(tracingTool);
await using serve = await startServe({
  EVALWEIR_OTLP_ENDPOINT: tracingUrl,
});
const python = pythonWith(pathOf("requirements.txt"));
const modules = nodeModulesWith(PACKAGES);

async function until<T>(what: string, look: () => Promise<T>) {
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await setTimeout(200)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Waited in vain for ${what}.`);
}

/**
 * Gives the monitor what `send` sends, and returns its view and rows once it has counted so many traces in all. No
 * trace closes before all is sent, however slow the machine.
 */
async function monitored(
  name: string,
  total: number,
  alerts: object[],
  send: (url: string) => Promise<unknown>,
) {
  const url = `${serve.url}/v1/monitors/${name}`;
  const define = (quiet: string) => {
    const monitor = { window: "1s", trace_quiet: quiet, alerts };
    serve.write(`inbox/monitors/${name}/evalweir.yaml`, [{ metrics: ["json_valid"], monitor }]);
  };
  define("5m");
  await send(url);
  define("1s");
  return until(`the rows of ${name}`, async () => {
    const view: any = await (await fetch(`${url}?windows=500`)).json();
    const rows: any[] = view.windows.flatMap(({ output }: any) =>
      output ? JSON.parse(readFileSync(join(output, "result.json"), "utf8")).metrics_table : [],
    );
    return rows.length >= total ? { view, rows } : undefined;
  });
}

async function replay(file: string, requests: any[]) {
  const turns = linesOf("expected/traces.jsonl");
  const { rows } = await monitored(file, turns.length, [], async (url) => {
    for (const { path, headers, body_base64 } of [...requests, ...requests.toReversed()]) {
      const { "transfer-encoding": isChunked, ...rest } = headers;
      const bytes = new Blob([Buffer.from(body_base64, "base64")]);
      const body = isChunked ? bytes.stream() : bytes;
      const response = await fetch(url + path, { method: "POST", headers: rest, body, duplex: "half" });
      assert.deepEqual(
        [response.status, await response.text()],
        [200, rest["content-type"].includes("json") ? "{}" : ""],
      );
    }
  });
  assert.equal(rows.length, turns.length, file);
  for (const { trace_ids, prompt, response, failed, model_calls, tool_calls } of turns) {
    const row = rows.find(({ id }) => id === trace_ids[file]);
    assert.deepEqual(
      [row.prompt, row.model_calls, "trace_error" in row],
      [prompt, model_calls, failed],
      file,
    );
    if (failed) continue;
    assert.equal(row.response, response, file);
    assert.deepEqual(
      row.predicted_trajectory,
      tool_calls.map(({ name, arguments: input }: any) => ({ tool_name: name, tool_input: input })),
      file,
    );
  }
  console.log(`${file}: ${requests.length} recorded requests, sent twice, gave their ${turns.length} turns`);
}

async function goesBad(name: string, program: string, args: string[], env: Record<string, string>) {
  const runOrders = (first: number, end: number) => (url: string) =>
    serve.json(program, [...args, String(first), String(end)], {
      ...env,
      OPENAI_BASE_URL: `${model.url}/v1`,
      OPENAI_API_KEY: "any",
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      // Batches that end in the middle of a trace.
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "7",
    });
  const good = await monitored(name, TURNS / 2, ALERTS, runOrders(0, TURNS / 2));
  assert.deepEqual(good.view.alerts, [], name);
  const { view, rows } = await monitored(name, TURNS, ALERTS, runOrders(TURNS / 2, TURNS));
  assert.deepEqual([view.events.scored, view.events.failed, view.traces.late_spans], [TURNS, 0, 0], name);
  assert.deepEqual(
    view.alerts.map(({ kind, state }: any) => `${kind} ${state}`),
    ["drift open"],
    name,
  );
  assert.deepEqual(
    new Set(rows.map((row) => [row.prompt, row.predicted_trajectory, row.response, row.input_tokens])),
    new Set(
      Array.from({ length: TURNS }, (_, order) => [
        `Where is order ${order}?`,
        [{ tool_name: "find", tool_input: { order } }],
        answerTo(order),
        40,
      ]),
    ),
    name,
  );
  console.log(`${name}: ${TURNS} turns were scored, and an alert opened after they went bad`);
  return rows;
}

const recorded = Map.groupBy(linesOf("otlp-requests.jsonl"), ({ file }) => file as string);
assert.equal(recorded.size, 4);
const [scored] = await Promise.all([
  Promise.all([
    goesBad("node", process.execPath, [pathOf("agent.cjs")], { NODE_PATH: modules }),
    goesBad("python", join(dirname(python), "opentelemetry-instrument"), [python, pathOf("agent.py")], {
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
      // The text travels in log records, apart from the spans.
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "EVENT_ONLY",
    }),
  ]),
  ...recorded.entries().map(([file, requests]) => replay(file, requests)),
]);

const scores = new Map<string, number>(
  scored.flat().map(({ id, response }) => [id, Number(response.endsWith("}"))]),
);
const events = await until("the evaluation events", async () => {
  const all: any[] = await serve.json(python, [
    pathOf("read-events.py"),
    serve.write("events.jsonl", exported),
  ]);
  const own = all.filter(({ trace }) => scores.has(trace));
  return own.length >= scores.size ? own : undefined;
});
const expected = scores.entries().map(([trace, score]) => ({
  trace,
  event: "gen_ai.evaluation.result",
  "gen_ai.evaluation.name": "json_valid",
  "gen_ai.evaluation.score.value": score,
}));
assert.deepEqual(new Set(events), new Set(expected));
console.log(`${events.length} scores came back as events on their traces`);
