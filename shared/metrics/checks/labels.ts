import { hash } from "node:crypto";
import { foldText } from "../../util/normalize.ts";

/** Labels are stored with every batch's statistics, so their size must be bounded. */
const MAX_LABEL_BYTES = 120;
const KEPT_OF_LONG_LABEL = 32;

/** A label as it is shown. Two labels are the same class when their `fold`s are equal. */
export function cleanLabel(text: string, ignoreCase: boolean): string {
  // A column of integers comes back from pandas or a spreadsheet as 1.0, 2.0.
  const label = text.trim().replace(/^(-?\d+)\.0+$/, "$1");
  const folded = foldText(label, ignoreCase);
  if (Buffer.byteLength(folded) <= MAX_LABEL_BYTES) return label;
  return `${folded.slice(0, KEPT_OF_LONG_LABEL).toWellFormed()}…${hash("sha256", folded).slice(0, 12)}`;
}
