/** `evalweir runs`: lists the newest runs, or shows one. */
import { type Command, InvalidArgumentError } from "commander";
import pMap from "p-map";
import { rowsText } from "../../shared/results/sample.ts";
import { progressOf, type Run, statusOf } from "../../shared/runs/run.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { isoTime } from "../../shared/util/clock.ts";
import { count } from "../../shared/util/number-text.ts";
import { withEvaluations } from "../options/global.ts";
import { matrixText } from "../output/matrix-text.ts";
import { summaryText } from "../output/summary-text.ts";
import { columns, print, printJson, printMessage } from "../output/terminal.ts";

interface RunsOptions {
  experiment?: string;
  limit: number;
  json?: boolean;
}

export function addRunsCommand(program: Command): void {
  program
    .command("runs")
    .description("list the newest runs, or show one")
    .argument("[id]")
    .option("--experiment <name>", "list only this experiment's runs")
    .option("--limit <n>", "how many to list", positiveInteger, 50)
    .action((id: string | undefined, _: unknown, command: Command) =>
      withEvaluations(command, (evaluations) => {
        const options = command.optsWithGlobals<RunsOptions>();
        return id === undefined ? list(evaluations, options) : show(evaluations, id, options);
      }),
    );
}

async function show(evaluations: Evaluations, id: string, { json }: RunsOptions): Promise<void> {
  const run = await evaluations.get(id);
  const summary = await evaluations.summary(run);
  if (json) return printJson(summary);
  const cause = run.stop ? `\nCause: ${run.stop.message} (${run.stop.code})` : "";
  const matrix = await evaluations.matrix(run);
  const text = matrix ? matrixText(summary, matrix) : summaryText(summary, run.firstReasons);
  print(`${text}\n${cause}\nResult: ${summary.run.output}`);
}

async function list(evaluations: Evaluations, { experiment, limit, json }: RunsOptions): Promise<void> {
  const { runs } = await evaluations.list(experiment === undefined ? {} : { experiment }, limit);
  if (json) return printJson(await pMap(runs, (run) => evaluations.summary(run), { concurrency: 16 }));
  if (runs.length === 0) return printMessage("No runs yet.");
  const rows = runs.map((run) => [
    run.id,
    isoTime(run.startedAt).slice(0, 19).replace("T", " "),
    stateOf(evaluations.runtime, run),
    rowsText(run.rows, run.sampledFrom),
    count(run.failedRows),
    [run.spec.experiment, run.spec.run].filter(Boolean).join(" / "),
    (run.dataset[0] ?? "") + (run.dataset.length > 1 ? " …" : ""),
  ]);
  print(
    columns([["id", "started (UTC)", "status", "rows", "failed", "experiment", "dataset"], ...rows], "lllrr"),
  );
}

function stateOf({ queue }: Runtime, run: Run): string {
  if (run.phase === "done") return statusOf(run);
  const delivery = run.step ?? run.flights.at(-1);
  const state = delivery && queue.hasDied(delivery.queue) ? "interrupted" : statusOf(run);
  return `${state} ${Math.floor(100 * progressOf(run))}%`;
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Expected a whole number above 0.");
  return Number(text);
}
