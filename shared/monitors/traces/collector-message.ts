/** Takes spans from the messages of the OpenTelemetry Collector's Pub/Sub exporter. */
import { attributesOf, objectsIn, textIn } from "../../dataset/traces/attributes.ts";
import type { QueueMessage } from "../../ports/queue.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { asBuffer } from "../../util/bytes.ts";
import { type Cells, isObject } from "../../util/json.ts";
import { droppingRefused } from "../ingest/ingest.ts";
import { decodeRequest, encodingOf, gunzipBody } from "./export-request.ts";
import { receiveSpans } from "./receive.ts";

const EVENT_TYPE = /^org\.opentelemetry\.otlp\.(\w+)\.v1$/;
const JSON_START = /^\s*\{\s*"resource(Spans|Logs|Metrics)"/;

/** With an encoding extension, the exporter sets no CloudEvents attributes. */
export function isCollectorMessage({ data, attributes }: QueueMessage): boolean {
  return EVENT_TYPE.test(attributes["ce-type"] ?? "") || data[0] === 0x1f || jsonSignalOf(data) !== undefined;
}

function jsonSignalOf(data: Uint8Array): string | undefined {
  return JSON_START.exec(asBuffer(data).toString("latin1", 0, 100))?.[1]!
    .replace("Spans", "traces")
    .toLowerCase();
}

/** The monitor is the message's attribute `monitor`, or else each resource's `service.name`. Metrics are dropped. */
export function receiveMessage(runtime: Runtime, { data, attributes }: QueueMessage): Promise<void> {
  return droppingRefused(runtime, attributes.monitor ?? "", async () => {
    const body = gunzipBody(data);
    const inJson = jsonSignalOf(body);
    const signal = inJson ?? EVENT_TYPE.exec(attributes["ce-type"] ?? "")?.[1] ?? "traces";
    if (signal !== "traces" && signal !== "logs") return;
    const request = await decodeRequest(
      body,
      signal,
      inJson ? "json" : encodingOf(attributes["content-type"]),
    );
    const list = signal === "traces" ? "resourceSpans" : "resourceLogs";
    const byMonitor = Map.groupBy(objectsIn(request[list]), (one) => attributes.monitor ?? serviceOf(one));
    for (const [monitor, own] of byMonitor)
      await droppingRefused(runtime, monitor, () => receiveSpans(runtime, monitor, () => [{ [list]: own }]));
  });
}

function serviceOf({ resource }: Cells): string {
  return textIn(attributesOf(isObject(resource) && resource.attributes), "service.name") ?? "";
}
