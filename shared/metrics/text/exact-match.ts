/** The `exact_match` metric. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";

export const exactMatch = defineMetric({
  name: "exact_match",
  description: "1 if the response equals a reference, character for character.",
  options: z.strictObject({}),
  create: () => ({
    kind: "computed",
    inputs: ["response", "reference"],
    range: [0, 1],
    signature: {},
    score(row) {
      const response = row.text("response");
      return row.texts("reference").includes(response) ? 1 : 0;
    },
  }),
});
