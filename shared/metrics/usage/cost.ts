/** The `cost` metric. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { costOf, type Price, priceAdvice } from "../../models/budget/prices.ts";
import { Refusal, RowFailure, unlessFailed } from "../../util/errors.ts";
import { defineMetric } from "../metric.ts";
import { amountIn, amountMetric, requireAmount } from "./amount.ts";

export const COST = "cost_usd";

export const cost = defineMetric({
  name: "cost",
  description: "The US dollars that the response cost, with their p50 and p95. No judge's call is in it.",
  options: z.strictObject({
    model: z
      .string()
      .min(1)
      .optional()
      .describe("Whose price a log's tokens have. Default: the model in the row's `model` column."),
  }),
  create(options, { generator, priceOf }) {
    if (generator && options.model !== undefined)
      throw new Refusal("bad_spec", "cost: `model` is for logs; the spec's own model sets the price here");
    const named = generator?.model ?? options.model;
    // The user's own code may report its cost.
    if (named !== undefined && !generator?.isOwn && !priceOf?.(named))
      throw new Refusal("unknown_price", noPrice(named));

    function priceFor(row: Row): Price {
      if (named === undefined && !row.has("model")) {
        throw new RowFailure(
          "unknown_price",
          `the row has no ${COST} and no model; write { metric: cost, model: NAME }`,
        );
      }
      const model = named ?? row.text("model");
      // A log names a model without the provider's prefix.
      const price = priceOf?.(model) ?? priceOf?.(`openai:${model}`);
      if (!price) throw new RowFailure("unknown_price", noPrice(model));
      return price;
    }

    function checkRows(rows: Row[]): void {
      if (named !== undefined || rows.some((row) => unlessFailed(() => amountIn(row, COST)) !== undefined))
        return;
      if (rows.some((row) => unlessFailed(() => priceFor(row)))) return;
      const model = rows.map((row) => unlessFailed(() => row.text("model"))).find(Boolean);
      throw new Refusal(
        "unknown_price",
        model === undefined
          ? `cost needs a price, and the first rows have no ${COST} and no model; write { metric: cost, model: NAME }`
          : noPrice(model),
      );
    }

    const metric = amountMetric({ inputs: [], eitherInput: [COST, "input_tokens"] }, (row) => {
      const given = amountIn(row, COST);
      if (given !== undefined) return given;
      const price = priceFor(row);
      if (price.input + price.output === 0) return 0;
      const [input, output] = [requireAmount(row, "input_tokens"), requireAmount(row, "output_tokens")];
      if (input + output === 0)
        throw new RowFailure("missing_column", "the tokens were not counted: both are 0");
      const cached = generator ? 0 : (amountIn(row, "cached_tokens") ?? 0);
      if (cached > input) throw new RowFailure("out_of_range", "cached_tokens is more than input_tokens");
      return costOf(price, { input, output, cached });
    });
    return { ...metric, checkRows };
  },
});

function noPrice(model: string): string {
  return `cost needs the price of ${model}. ${priceAdvice(model)}.`;
}
