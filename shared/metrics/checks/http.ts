/** The `http` metric: a metric in any language, behind the user's own server. */
import { z } from "zod";
import { type ModelReply, rpmOption } from "../../models/model.ts";
import { SERVER_NAME } from "../../models/providers/http.ts";
import { type CustomScore, resultOf } from "../custom.ts";
import { defineMetric, type MetricResult } from "../metric.ts";
import { plainRow } from "../plain-row.ts";
import { scaleOptions } from "./column.ts";

export const http = defineMetric({
  name: "http",
  description: "A metric in any language: your server gets the row as JSON, and answers with a score.",
  options: z.strictObject({
    endpoint: z
      .string()
      .regex(SERVER_NAME, "expected a name; its address goes in EVALWEIR_HTTP_URL_NAME")
      .describe("The NAME of EVALWEIR_HTTP_URL_NAME."),
    ...scaleOptions,
    version: z
      .union([z.string(), z.number()])
      .optional()
      .describe("Change it when the server scores differently. Runs are comparable only if it is equal."),
    rpm: rpmOption,
  }),
  create({ rpm, ...options }, { name, mappedColumns = [] }) {
    const model = `endpoint:${options.endpoint}`;
    const parse = ({ columns }: ModelReply): MetricResult =>
      resultOf(columns as CustomScore, "the endpoint answered null");
    return {
      kind: "model",
      inputs: [],
      range: options.range,
      better: options.better,
      signature: options,
      plannedCalls: () => [{ model, prompt: "", times: 1, outputTokens: 0, rpm }],
      score: async (row, { models }) =>
        models.ask(
          { model, messages: [], row: plainRow(row, mappedColumns) },
          { parse, cache: { row: row.index, column: `${name}/score` }, rpm },
        ),
    };
  },
});
