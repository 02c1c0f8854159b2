// An agent under Vercel's AI SDK and Node's OpenTelemetry SDK. It knows nothing of evalweir: the environment says
// where its model and its traces go.
const { createOpenAI } = require("@ai-sdk/openai");
const { OpenTelemetry } = require("@ai-sdk/otel");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
const { generateText, registerTelemetry, stepCountIs, tool } = require("ai");
const { z } = require("zod");

const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();
registerTelemetry(new OpenTelemetry());

const model = createOpenAI().chat("small");
const tools = { find: tool({ inputSchema: z.object({ order: z.number() }), execute: () => "shipped" }) };

async function main(first, end) {
  for (let order = first; order < end; order++)
    await generateText({ model, tools, prompt: `Where is order ${order}?`, stopWhen: stepCountIs(2) });
  await provider.shutdown();
  console.log(end - first);
}
void main(...process.argv.slice(2).map(Number));
