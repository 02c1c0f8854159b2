/** The `answer_correctness` metric, in which a judge compares the response's answer with the reference. */
import { columnAsText } from "../../dataset/rows/column-text.ts";
import { RowFailure } from "../../util/errors.ts";
import { type AsyncMetric, defineMetric } from "../metric.ts";
import { judgeOptions } from "./judge.ts";
import { pointwise } from "./pointwise.ts";

const DEFINITION = {
  input_variables: ["history?", "prompt?", "reference"],
  show_steps: false,
  criteria: {
    Correctness:
      "The response gives the reference's answer, in any wording or notation, with every part of it that the " +
      "prompt asks for. Trust the reference over your own knowledge. If references are numbered, matching one " +
      "is enough. More detail does no harm unless it goes against the reference. Offering several answers " +
      "without choosing is wrong. Saying that there is no answer is right only if the reference says so.",
  },
  rating_rubric: {
    1: "Correct: it gives that answer, and says nothing against it.",
    0: "Wrong, incomplete or no answer.",
  },
};

export const answerCorrectness = defineMetric({
  name: "answer_correctness",
  description: "A judge says whether the response gives the reference's answer, in any wording.",
  options: judgeOptions,
  create(options, context) {
    const metric = pointwise.create(
      pointwise.options.parse({ ...DEFINITION, ...options }),
      context,
    ) as AsyncMetric;
    return {
      ...metric,
      async score(row, services) {
        // Shown no answer, the judge would go by its own.
        if (
          columnAsText(row, "reference")
            .replace(/^\[\d+\] /gm, "")
            .trim() === ""
        )
          throw new RowFailure("missing_column", "reference is blank");
        return metric.score(row, services);
      },
    };
  },
});
