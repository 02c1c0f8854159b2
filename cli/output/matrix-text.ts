/** Formats the result of a matrix for the terminal. */
import type { MatrixResult } from "../../shared/results/compare/comparison.ts";
import type { Summary } from "../../shared/results/summary.ts";
import { count } from "../../shared/util/number-text.ts";
import { rankingTable } from "./comparison-text.ts";
import { gateText, headline } from "./summary-text.ts";
import { columns } from "./terminal.ts";

const EXCERPT = 100;

export function matrixText(summary: Summary, { runs, comparison, choice }: MatrixResult): string {
  const { prompt_template = [], system_instruction = [] } = summary.run.spec.matrix!;
  const numbered = (noun: string, texts: string[]): string[][] =>
    texts.length > 1
      ? texts.map((text, i) => [`${noun} ${i + 1}`, text.slice(0, EXCERPT).toWellFormed()])
      : [];
  const variants = runs.map(({ run, metadata, gate }) => [
    metadata.experiment_run ?? "",
    run.id,
    run.error ? `${run.status} (${run.error.code})` : run.status,
    count(run.failed_rows),
    ...(gate ? [gate.passed ? "passed" : "FAILED"] : []),
  ]);
  return [
    choice.text,
    comparison && rankingTable(comparison),
    columns([...numbered("prompt", prompt_template), ...numbered("system", system_instruction)]),
    columns(
      [["variant", "run", "status", "failed rows", ...(summary.gate ? ["gate"] : [])], ...variants],
      "lllr",
    ),
    gateText(summary.gate),
    headline(summary),
  ]
    .filter(Boolean)
    .join("\n\n");
}
