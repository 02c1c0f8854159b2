/** The schema of the spec's `sample` key. */
import { z } from "zod";

const EXPECTED =
  "expected a number of cases such as 500, { within: 0.02 } with a share of the scale, or { until: gate }";

const sample = z.union(
  [
    z.int(EXPECTED).min(1, EXPECTED).describe("That many cases."),
    z
      .strictObject({ within: z.number().gt(0, EXPECTED).lt(1, EXPECTED) })
      .describe("Until each 95% interval reaches no further from its mean, as a share of the scale."),
    z.strictObject({ until: z.literal("gate") }).describe("Until the gate's verdict is settled."),
  ],
  { error: EXPECTED },
);

export const sampleShape = { sample: sample.optional() };

export type SampleRule = z.output<typeof sample>;

export function growsUntilGate(rule: SampleRule | undefined): boolean {
  return typeof rule === "object" && "until" in rule;
}
