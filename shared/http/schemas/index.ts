/** Builds the published JSON Schemas of the spec, the request, the notification and the result. */
import { z } from "zod";
import type { MetricDefinition } from "../../metrics/metric.ts";
import { requestSchema } from "../../runs/triggers/request-body.ts";
import { specSchema } from "../../spec/spec.ts";
import { notificationSchema } from "./notification.ts";
import { summarySchema } from "./result.ts";

/** The schemas by file name. The request's refers to the spec's, which must be in the same folder. */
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

/** The spec's schema with every metric's options, for editors. At run time each metric checks its own options. */
function specJsonSchema(metrics: readonly MetricDefinition[]): JsonSchema {
  const spec = toJsonSchema(specSchema);
  const { metrics: list, slice_by: columns } = spec.properties as Record<"metrics" | "slice_by", JsonSchema>;
  const entry = list.items as JsonSchema;
  const metric = { $ref: "#/definitions/metric" };
  const common = { ...entry.properties, metric };

  // Most judges take the same options, which are then written once.
  const byOptions = Map.groupBy(metrics, ({ options }) => JSON.stringify(toJsonSchema(options)));
  const optionsByMetric = [...byOptions.values()].map((group) => {
    const options = toJsonSchema(
      group[0]!.options.extend({ metric: z.unknown(), name: z.unknown().optional() }),
    );
    const isOfGroup = {
      properties: { metric: { enum: group.map(({ name }) => name) } },
      required: ["metric"],
    };
    // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
    return { if: isOfGroup, then: options };
  });
  const names = metrics.map(({ name, description }) => ({ const: name, description }));
  return {
    ...spec,
    properties: {
      ...spec.properties,
      slice_by: orCommaSeparated(columns),
      metrics: orCommaSeparated({
        ...list,
        items: { anyOf: [metric, { ...entry, properties: common, allOf: optionsByMetric }] },
      }),
    },
    definitions: {
      metric: { anyOf: [...names, { type: "string", description: "A metric of your settings module." }] },
    },
  };
}

function orCommaSeparated(list: JsonSchema): JsonSchema {
  return { anyOf: [list, { type: "string", description: "Separated by commas." }] };
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Converts to draft 7, which every editor reads. It describes input, so keys that a later version adds stay valid. */
function toJsonSchema(schema: z.ZodType): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
  });
  return converted;
}
