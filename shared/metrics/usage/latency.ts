/** The `latency` metric. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { amountMetric, requireAmount } from "./amount.ts";

export const LATENCY = "latency_in_seconds";

export const latency = defineMetric({
  name: "latency",
  description: "The seconds that the response took, with their p50 and p95.",
  options: z.strictObject({}),
  create: () => amountMetric({ inputs: [LATENCY] }, (row) => requireAmount(row, LATENCY)),
});
