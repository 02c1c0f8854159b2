/** Reads people's labels from a column, in the forms that they type them. */
import type { Row } from "../../dataset/rows/row.ts";
import { Refusal } from "../../util/errors.ts";
import { cellText } from "../../dataset/rows/cell-text.ts";

/** People's labels for some rows of a result. */
export interface Labels {
  /** The column or the file that they come from. */
  source: string;
  /** By the row's position in the result, from 0. */
  values: ReadonlyMap<number, number>;
  /** Whether they are on the metric's own scale, if that is known. Otherwise their values tell. */
  areOnScale?: boolean;
}

/** A pairwise metric's scores. */
export const CHOICES: ReadonlyMap<string, number> = new Map([
  ["BASELINE", 0],
  ["TIE", 0.5],
  ["CANDIDATE", 1],
]);

const PAIRWISE_WORDS = new Map([...CHOICES, ["SAME", 0.5]]);
const PASS_WORDS = new Map([
  ...["TRUE", "YES", "PASS"].map((word) => [word, 1] as const),
  ...["FALSE", "NO", "FAIL"].map((word) => [word, 0] as const),
]);
/** What spreadsheets and pandas write for a cell that nobody filled in. */
const BLANK = /^(|-|NAN|N\/?A|NULL|NONE)$/;
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(E[-+]?\d{1,2})?$/;

/** A row's label as a number; undefined if it has none. */
export function labelOf(
  row: Row,
  column: string,
  isPairwise: boolean,
  place = `row ${row.index + 1}`,
): number | undefined {
  const text = cellText(row, column).trim();
  const word = text.toUpperCase();
  if (BLANK.test(word)) return undefined;
  // For pairs, 0, 1, A and B are refused, because people disagree on which side they mean.
  const label = isPairwise
    ? PAIRWISE_WORDS.get(word)
    : NUMBER.test(word)
      ? Number(word)
      : PASS_WORDS.get(word);
  if (label !== undefined) return label;
  const expected = isPairwise
    ? "CANDIDATE, BASELINE or TIE"
    : "a number such as 4 or 0.5, true or false, yes or no, pass or fail";
  throw new Refusal(
    "bad_label",
    `${place} has the label ${JSON.stringify(text.slice(0, 50))} in ${column}; expected ${expected}`,
  );
}
