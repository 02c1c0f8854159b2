import { expect, test } from "vitest";
import { revise } from "../../../cli/options/spec.ts";

test.each([
  ["metrics.contains.value=007", { metrics: [{ value: "007" }] }],
  ["metrics.0.value=[19.90, 42]", { metrics: [{ value: ["19.90", 42] }] }],
  ["metrics=[{ metric: contains, value: 007 }]", { metrics: [{ value: "007" }] }],
  ["budget_usd=2.50", { budget_usd: 2.5 }],
  ["gate.require.contains=>= 0.3", { gate: { require: { contains: ">= 0.3" } } }],
  ['gate.require.contains=">= 0.3"', { gate: { require: { contains: ">= 0.3" } } }],
])("--set %s means what it says", async (assignment, expected) => {
  expect(await revise({}, { metrics: "contains", set: [assignment] })).toMatchObject(expected);
});
