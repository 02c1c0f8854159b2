/** The list of metrics that check a response against a label, a pattern or a schema. */
import type { MetricDefinition } from "../metric.ts";
import { classification } from "./classification.ts";
import { contains } from "./contains.ts";
import { jsonSchema } from "./json-schema.ts";
import { jsonValid } from "./json-valid.ts";
import { regex } from "./regex.ts";

export const checkMetrics: MetricDefinition[] = [classification, contains, regex, jsonValid, jsonSchema];
