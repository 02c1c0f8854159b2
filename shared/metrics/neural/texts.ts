import type { Row } from "../../dataset/rows/row.ts";
import type { NotApplicable } from "../metric.ts";

/** A row's texts, with one of its references. A column that the metric does not read is empty. */
export type Texts = Record<"source" | "response" | "reference", string>;

/** A model would give a number for a blank source or reference too, but one that means nothing. */
export function textsOf(row: Row, inputs: readonly string[]): Texts[] | NotApplicable {
  const response = row.text("response");
  const source = inputs.includes("source") ? row.text("source") : undefined;
  const references = inputs.includes("reference")
    ? row.texts("reference").filter((text) => text.trim())
    : [""];
  if (source?.trim() === "") return { status: "not_applicable", reason: "the source is blank" };
  if (references.length === 0) return { status: "not_applicable", reason: "the reference is blank" };
  return references.map((reference) => ({ source: source ?? "", response, reference }));
}
