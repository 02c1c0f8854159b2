/** The filters `NAME/expected` and `NAME/predicted`, which find the rows of a class as the metric counted them. */
import { type Category, classification } from "../../metrics/checks/classification.ts";
import type { ComputedMetric, MetricContext, Scored } from "../../metrics/metric.ts";
import { Refusal } from "../../util/errors.ts";
import { hashOf } from "../../util/hash.ts";
import { foldText } from "../../util/normalize.ts";
import type { Field } from "./fields.ts";

const hashOfClass = (label: string, ignoreCase: boolean): number =>
  hashOf([foldText(label, ignoreCase), String(ignoreCase)]);

/** What a field holds for this label, whether or not its metric ignores case. */
export const hashesOfClass = (label: string): number[] => [
  hashOfClass(label, false),
  hashOfClass(label, true),
];

/** A table does not store a row's classes, so the metric finds them again. A response of no class is the empty label. */
export function classField(name: string, side: "expected" | "predicted"): Field {
  return {
    key: `${side} ${name}`,
    readerFor({ spec }) {
      const entry = spec.metrics?.find((one) => (one.name ?? one.metric) === name);
      if (entry?.metric !== classification.name)
        throw new Refusal("bad_request", `${name} is not a classification, so it has no classes`);
      const { metric: _, name: __, ...given } = entry;
      const options = classification.options.parse(given);
      const metric = classification.create(options, { name } as MetricContext) as ComputedMetric;
      return (row) => {
        if (typeof row.cells[`${name}/score`] !== "number") return NaN;
        const [expected, predicted] = JSON.parse(
          (metric.score(row) as Scored).category as string,
        ) as Category;
        return hashOfClass(side === "expected" ? expected : (predicted ?? ""), options.ignore_case);
      };
    },
  };
}
