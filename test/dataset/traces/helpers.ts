import { type Source, toJsonl } from "../../../shared/dataset/formats/convert.ts";
import { rowsIn } from "../helpers.ts";

export async function cellsIn(sources: Source[]): Promise<any[]> {
  return (await rowsIn(toJsonl(sources))).map((row) => row.failure?.code ?? row.cells);
}

function anyValue(value: unknown): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "number") return { intValue: String(value) };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return { kvlistValue: { values: keyValues(value as object) } };
}

export const keyValues = (values: object) =>
  Object.entries(values).map(([key, value]) => ({ key, value: anyValue(value) }));

const hex = (id: number, digits: number) => id.toString(16).padStart(digits, "0");
const nanoseconds = (second: number) => `${1_800_000_000_000 + second * 1000}000000`;

/** A span of trace 1, unless `trace` is given. Times are in seconds. A parent of 0 is none. */
export function span(id: number, parent: number, [start, end]: number[], attributes: object, more: any = {}) {
  const { trace = 1, ...rest } = more;
  return {
    traceId: hex(trace, 32),
    spanId: hex(id, 16),
    parentSpanId: parent ? hex(parent, 16) : "",
    startTimeUnixNano: nanoseconds(start!),
    endTimeUnixNano: nanoseconds(end!),
    attributes: keyValues(attributes),
    ...rest,
  };
}

export const record = (id: number, second: number, eventName: string, body: object) => ({
  traceId: hex(1, 32),
  spanId: hex(id, 16),
  timeUnixNano: nanoseconds(second),
  eventName,
  body: anyValue(body),
});

export const request = (spans: object[], resource: object = {}) => ({
  resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans }] }],
});
export const logs = (logRecords: object[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

export const said = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });

/** The attributes of a model call. A text is one message. */
export const chat = (input: string | object[], output: string | object[], more: object = {}) => ({
  "gen_ai.operation.name": "chat",
  "gen_ai.input.messages": JSON.stringify(typeof input === "string" ? [said("user", input)] : input),
  "gen_ai.output.messages": JSON.stringify(typeof output === "string" ? [said("assistant", output)] : output),
  "gen_ai.usage.input_tokens": 10,
  "gen_ai.usage.output_tokens": 2,
  ...more,
});

/** Each span and log record in a request of its own, in a seeded order, and about half of them twice. */
export function scattered(requests: any[], seed: number): object[] {
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pieces: object[] = [];
  for (const { resourceSpans = [], resourceLogs = [] } of requests) {
    for (const { resource, scopeSpans } of resourceSpans)
      for (const one of scopeSpans.flatMap((scope: any) => scope.spans))
        pieces.push({ resourceSpans: [{ resource, scopeSpans: [{ spans: [one] }] }] });
    for (const { scopeLogs } of resourceLogs)
      for (const one of scopeLogs.flatMap((scope: any) => scope.logRecords)) pieces.push(logs([one]));
  }
  return [...pieces, ...pieces.filter(() => random() < 0.5)]
    .map((piece) => ({ piece, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ piece }) => piece);
}
