import { expect, test } from "vitest";
import { mostChangedFirst } from "../../../shared/results/compare/wording.ts";
import { decimalBeside, signed } from "../../../shared/util/number-text.ts";
import { results, times } from "../../support/results.ts";

test("figures have four places, and more only where a limit is close", () => {
  expect([0.0320035, -0.00003, -1e-17, 0].map(signed)).toEqual(["+0.0320", "-0.00003", "0.0000", "0.0000"]);
  expect([0.312345, 0.299996, 0.1 + 0.2].map((value) => decimalBeside(value, [0.3]))).toEqual([
    "0.3123",
    "0.299996",
    "0.3000",
  ]);
});

test("changed rows are shown first for the metric that moved in most rows", async () => {
  const answered = (response: (id: number) => string) =>
    times(40, (id) => ({ id, response: response(id), reference: "a b c" }));
  const found = await results().compare(
    [answered((id) => (id < 20 ? "a b c" : "a b")), answered(() => "a")],
    {
      metrics: ["exact_match", "rouge_1"],
    },
  );
  expect(mostChangedFirst(found).map(([name, { verdict }]) => [name, verdict])).toEqual([
    ["rouge_1", "worse"],
    ["exact_match", "worse"],
  ]);
});
