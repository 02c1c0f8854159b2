import type { MetricDefinition } from "../../metrics/metric.ts";
import { requestSchema } from "../../runs/triggers/request-body.ts";
import { type JsonSchema, toJsonSchema } from "./json-schema.ts";
import { notificationSchema } from "./notification.ts";
import { summarySchema } from "./result.ts";
import { specJsonSchema } from "./spec.ts";

/** The published JSON Schemas, by file name. The request's refers to the spec's, which must stand beside it. */
export function jsonSchemas(metrics: readonly MetricDefinition[]): Map<string, JsonSchema> {
  const request = toJsonSchema(requestSchema);
  const schemas: Record<string, JsonSchema> = {
    spec: specJsonSchema(metrics),
    request: {
      ...request,
      properties: {
        ...request.properties,
        spec: { anyOf: [{ $ref: "spec.schema.json" }, { type: "null" }] },
      },
      oneOf: [given("dataset"), given("rows")],
    },
    notification: toJsonSchema(notificationSchema),
    result: toJsonSchema(summarySchema),
  };
  return new Map(
    Object.entries(schemas).map(([name, schema]) => [
      `${name}.schema.json`,
      { $schema: "http://json-schema.org/draft-07/schema#", title: `evalweir ${name}`, ...schema },
    ]),
  );
}

function given(key: string): JsonSchema {
  return { required: [key], properties: { [key]: { not: { type: "null" } } } };
}
