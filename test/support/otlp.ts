/** OTLP export requests, in their JSON form, of a small agent that follows the GenAI conventions. */
import { hash } from "node:crypto";

export const traceId = (name: string | number) => hash("md5", String(name));

export const attributes = (values: Record<string, string | number>) =>
  Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === "string" ? { stringValue: value } : { intValue: String(value) },
  }));

const text = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });

/** One turn's spans, in the order in which they end: a model call, a tool, the call that answers, and the root. */
export function turn(name: string | number, answer: string, time: number, more: Record<string, string> = {}) {
  const id = traceId(name);
  const spanId = (n: number) => id.slice(0, 15) + n;
  const span = (n: number, from: number, to: number, values: Record<string, string | number>) => ({
    traceId: id,
    spanId: spanId(n),
    ...(n > 1 && { parentSpanId: spanId(1) }),
    name: String(values["gen_ai.operation.name"] ?? "POST /chat"),
    startTimeUnixNano: `${time + from}000000`,
    endTimeUnixNano: `${time + to}000000`,
    attributes: attributes(values),
  });
  const chat = (input: object[], output: object, reason: string) => ({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "small",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
    "gen_ai.input.messages": JSON.stringify(input),
    "gen_ai.output.messages": JSON.stringify([{ ...output, finish_reason: reason }]),
  });
  const asked = [
    text("system", "You answer questions about orders."),
    text("user", `Where is order ${name}?`),
  ];
  const call = {
    role: "assistant",
    parts: [{ type: "tool_call", id: "c1", name: "find", arguments: { name } }],
  };
  const result = { role: "tool", parts: [{ type: "tool_call_response", id: "c1", response: "shipped" }] };
  return [
    span(2, 0, 300, chat(asked, call, "tool_call")),
    span(3, 300, 400, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "find",
      "gen_ai.tool.call.id": "c1",
      "gen_ai.tool.call.arguments": JSON.stringify({ name }),
      "gen_ai.tool.call.result": "shipped",
    }),
    span(4, 400, 900, chat([...asked, call, result], text("assistant", answer), "stop")),
    span(1, 0, 1000, { "http.route": "/chat", ...more }),
  ];
}

export function exportOf(spans: object[], service = "bot") {
  const resource = { attributes: attributes({ "service.name": service }) };
  return { resourceSpans: [{ resource, scopeSpans: [{ spans }] }] };
}
