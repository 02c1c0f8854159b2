/** `evalweir compare`: compares runs with a baseline, and can gate on the outcome. */
import { basename, dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { AlignOptions } from "../../shared/results/compare/align.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { splitAtCommas } from "../../shared/spec/comma-list.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withEvaluations } from "../options/global.ts";
import { collect, type SpecOptions } from "../options/spec.ts";
import { comparisonText } from "../output/comparison-text.ts";
import { EXIT } from "../output/exit-status.ts";
import { localPath } from "../output/out-folder.ts";
import { print, printJson, printMessage } from "../output/terminal.ts";

interface Options extends AlignOptions, Pick<SpecOptions, "spec" | "set"> {
  gate?: boolean;
  tolerate?: Record<string, number>;
  maxDrop?: Record<string, number>;
  judge?: string;
  html?: string;
  json?: boolean;
}

export function addCompareCommand(program: Command): void {
  program
    .command("compare")
    .description("compare runs with a baseline, row against row")
    .argument("<baseline>", "a run id, a result folder or a latest.json")
    .argument("<candidate...>")
    .option("--metrics <a,b>", "only these; default: all that the runs share", list)
    .option("--pair-by <a,b>", "the columns that identify a row; default: id, else the inputs", list)
    .option("--group-by <column>", "rows with the same value here are not independent")
    .option("--gate", "exit with 1 if a candidate is worse")
    .option(
      "--tolerate <metric=size>",
      "a --gate that passes this metric unless it fell by more; several as bleu=0.01,chrf=0.02",
      addDrops,
    )
    .option(
      "--max-drop <metric=size>",
      "a stricter --gate: also fail unless a larger drop is ruled out; several as bleu=0.01,chrf=0.02",
      addDrops,
    )
    .option("--judge <metric>", "have this pairwise metric choose between the stored responses")
    .option("--spec <file>", "defines the judge's metric, model and budget; default: the candidate's spec")
    .option("--set <key=value>", "change one key of that spec, such as judge.model=NAME", collect)
    .option("--html <file>", "also write the comparison as a page", localPath)
    .action((baseline: string, candidates: string[], _: unknown, command: Command) =>
      withEvaluations(command, (evaluations) =>
        compare(evaluations, [baseline, ...candidates], command.optsWithGlobals<Options>()),
      ),
    );
}

async function compare(evaluations: Evaluations, references: string[], options: Options): Promise<void> {
  const { metrics, pairBy, groupBy, tolerate, maxDrop, judge, html } = options;
  if (judge === undefined && (options.spec ?? options.set)) {
    throw new Refusal("usage", "--spec and --set are for the judge; add --judge METRIC");
  }
  const comparison = await evaluations.compare(references, {
    metrics,
    pairBy,
    groupBy,
    gate: options.gate || tolerate || maxDrop ? { tolerate, maxDrop } : undefined,
    judge:
      judge === undefined
        ? undefined
        : (await import("./compare-judge.ts")).judgeFor(evaluations, judge, options),
  });
  if (html !== undefined) {
    const { renderPage } = await import("../../shared/web/document.ts");
    await evaluations.runtime
      .bucket(dirname(resolve(html)))
      .write(basename(html), renderPage({ kind: "comparison", comparison }));
    printMessage(`Wrote ${html}`);
  }
  if (options.json) printJson(comparison);
  else print(comparisonText(comparison));
  if (comparison.gate?.passed === false) process.exitCode = EXIT.gateFailed;
}

/** An option that is given again adds to its list. */
function list(text: string, earlier: string[] = []): string[] {
  const names = splitAtCommas(text);
  if (names.length === 0) throw new InvalidArgumentError("Expected names with commas between them.");
  return [...new Set([...earlier, ...names])];
}

function addDrops(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const drops = list(text).map((drop) => {
    const [, metric, size] = /^([^=]+)=\s*(\d+(?:\.\d*)?|\.\d+)$/.exec(drop) ?? [];
    if (metric === undefined) {
      throw new InvalidArgumentError("Expected a size for each metric, such as bleu=0.01,tone=0.05.");
    }
    return [metric.trim(), Number(size)] as const;
  });
  return { ...earlier, ...Object.fromEntries(drops) };
}
