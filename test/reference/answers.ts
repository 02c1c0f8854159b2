/**
 * Checks answer extraction on real model output: `numeric_match` and `extract: boxed` against math-verify's
 * verdicts on GSM8K and MATH, and `extract: choice` against the accuracy that MMLU-Pro's publisher recorded.
 */
import { claim, readJsonl, resultOf } from "./outside.ts";

const MIN_AGREEMENT = 0.995;
const MAX_ACCURACY_GAP = 0.01;

const percent = (share: number) => `${(100 * share).toFixed(2)}%`;

/** Each row of the table, with its recorded verdicts. `isOdd` counts rows from 0. */
function rowsOf(set: string, entry: object) {
  const table = resultOf(`data/${set}.jsonl`, { metrics: [{ ...entry, name: "m" }] }).metrics_table;
  return readJsonl<Record<string, any>>(`data/expected/${set}.jsonl`).map((recorded, i) => {
    const row = table[i]!;
    if (row.id !== recorded.id) throw new Error(`${set}: row ${i} is not ${recorded.id}`);
    return { row, recorded, score: row["m/score"] as number | null, isOdd: i % 2 === 1 };
  });
}

type Rows = ReturnType<typeof rowsOf>;

function agreement(rows: Rows, verdict: string) {
  const agreed = (some: Rows) => some.filter(({ score, recorded }) => score === recorded[verdict]).length;
  const odd = rows.filter(({ isOdd }) => isOdd);
  return {
    share: agreed(rows) / rows.length,
    text: `${agreed(rows)}/${rows.length} rows agree (odd rows: ${agreed(odd)}/${odd.length})`,
  };
}

/** Told without the code under test: a letter outside LaTeX's commands and `\text{}` is a variable. */
const hasVariable = (latex: string) => /[a-z]/i.test(latex.replace(/\\text\{[^}]*\}|\\[a-z]+/g, ""));

for (const set of ["math-gsm8k", "math-boxed"]) {
  const { numbers = [], formulas = [] } = Object.groupBy(
    rowsOf(set, { metric: "numeric_match" }),
    ({ row }) => (hasVariable(row.reference) ? "formulas" : "numbers"),
  );
  const { share, text } = agreement(numbers, "math_verify");
  claim(share >= MIN_AGREEMENT, `${set}, against math-verify: ${text}`);
  if (formulas.length > 0) {
    const failed = formulas.every(({ row }) => row["m/reason"]?.startsWith("bad_reference"));
    claim(failed, `${set}: the ${formulas.length} rows whose reference is a formula fail`);
  }
}

const boxed = agreement(rowsOf("math-boxed", { metric: "exact_match", extract: "boxed" }), "math_verify");
claim(boxed.share >= MIN_AGREEMENT, `math-boxed, with extract: boxed, against math-verify: ${boxed.text}`);

const choices = rowsOf("choice-mmlu-pro", { metric: "classification", extract: "choice" });
for (const [model, rows] of Map.groupBy(choices, ({ row }) => row.model)) {
  const ours = rows.reduce((sum, { score }) => sum + (score ?? NaN), 0) / rows.length;
  const theirs = rows.reduce((sum, { recorded }) => sum + recorded.publisher_correct, 0) / rows.length;
  claim(
    Math.abs(ours - theirs) <= MAX_ACCURACY_GAP,
    `MMLU-Pro, ${model}: ${percent(ours)} against ${percent(theirs)}; ${agreement(rows, "publisher_correct").text}`,
  );
}
