import { type Command, InvalidArgumentError } from "commander";
import pMap from "p-map";
import { isoTime } from "../shared/clock.ts";
import type { Pipeline } from "../shared/pipeline/pipeline.ts";
import { listRuns, requireRun } from "../shared/pipeline/run-store.ts";
import { summaryOf } from "../shared/pipeline/run-summary.ts";
import { progressOf, type Run, statusOf } from "../shared/pipeline/run.ts";
import { count } from "../shared/report/number-text.ts";
import { withService } from "./context.ts";
import { summaryText } from "./summary-text.ts";
import { columns, print, printJson, tell } from "./terminal.ts";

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
      withService(command, ({ pipeline }) => {
        const options = command.optsWithGlobals<RunsOptions>();
        return id === undefined ? list(pipeline, options) : show(pipeline, id, options);
      }),
    );
}

async function show(pipeline: Pipeline, id: string, { json }: RunsOptions): Promise<void> {
  const run = await requireRun(pipeline.store, id);
  const summary = await summaryOf(pipeline, run);
  if (json) return printJson(summary);
  const cause = run.stop ? `\nCause: ${run.stop.message} (${run.stop.code})` : "";
  print(`${summaryText(summary, run.firstReasons)}\n${cause}\nResult: ${summary.run.output}`);
}

async function list(pipeline: Pipeline, { experiment, limit, json }: RunsOptions): Promise<void> {
  const runs = await listRuns(pipeline.store, experiment === undefined ? {} : { experiment }, limit);
  if (json) return printJson(await pMap(runs, (run) => summaryOf(pipeline, run), { concurrency: 16 }));
  if (runs.length === 0) return tell("No runs yet.");
  const rows = runs.map((run) => [
    run.id,
    isoTime(run.startedAt).slice(0, 19).replace("T", " "),
    stateOf(pipeline, run),
    count(run.rows),
    count(run.failedRows),
    [run.spec.experiment, run.spec.run].filter(Boolean).join(" / "),
    (run.dataset[0] ?? "") + (run.dataset.length > 1 ? " …" : ""),
  ]);
  print(
    columns([["id", "started (UTC)", "status", "rows", "failed", "experiment", "dataset"], ...rows], "lllrr"),
  );
}

function stateOf({ queue }: Pipeline, run: Run): string {
  if (run.phase === "done") return statusOf(run);
  const sent = run.step ?? run.flights.at(-1);
  const state = sent && queue.hasDied(sent.queue) ? "interrupted" : statusOf(run);
  return `${state} ${Math.floor(100 * progressOf(run))}%`;
}

function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Expected a whole number above 0.");
  return Number(text);
}
