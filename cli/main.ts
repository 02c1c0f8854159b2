/** The command line's entry: defines the global options, runs a command, and turns an error into an exit status. */
import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { SECOND } from "../shared/util/clock.ts";
import { messageOf, Refusal } from "../shared/util/errors.ts";
import { variable } from "../shared/util/variables.ts";
import { addCalibrateCommand } from "./commands/calibrate.ts";
import { addCancelCommand } from "./commands/cancel.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addCompareCommand } from "./commands/compare.ts";
import { addDeleteCommand } from "./commands/delete.ts";
import { addExportCommand } from "./commands/export.ts";
import { addMetricsCommand } from "./commands/metrics.ts";
import { addPrepareCommand } from "./commands/prepare.ts";
import { addRetryCommand } from "./commands/retry.ts";
import { addRunCommand } from "./commands/run.ts";
import { addRunsCommand } from "./commands/runs.ts";
import { addServeCommand } from "./commands/serve.ts";
import type { GlobalOptions } from "./options/global.ts";
import { EXIT } from "./output/exit-status.ts";
import { flushOutput, guardOutput, printJson, printMessage } from "./output/terminal.ts";

const COMMANDS = [
  addRunCommand,
  addCheckCommand,
  addServeCommand,
  addRunsCommand,
  addRetryCommand,
  addCancelCommand,
  addDeleteCommand,
  addCompareCommand,
  addCalibrateCommand,
  addExportCommand,
  addMetricsCommand,
  addPrepareCommand,
];

export async function main(argv: string[]): Promise<void> {
  const { version } = createRequire(import.meta.url)("evalweir/package.json") as { version: string };
  const program = new Command("evalweir")
    .description("Evaluates the output of language models.")
    .version(version)
    .addOption(
      new Option("--home <dir>", "holds the store, inbox and results")
        .env("EVALWEIR_HOME")
        .default(".evalweir"),
    )
    .addOption(
      new Option("--settings <module>", "your own metrics, models and redact hook").env("EVALWEIR_SETTINGS"),
    )
    // Not GOOGLE_CLOUD_PROJECT, which people set to reach a judge from their own machine.
    .addOption(
      new Option("--project <id>", "use the deployment in this Google Cloud project").env("EVALWEIR_PROJECT"),
    )
    .option("--json", "print one JSON value on standard output")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const add of COMMANDS) add(program);
  guardOutput();
  const fail = (error: unknown): void => printFailure(error, program.opts<GlobalOptions>());
  // For example, a rejection that the user's code left unhandled. Node's own exit status 1 would look like a failed
  // gate.
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });

  await program.parseAsync(argv).catch(fail);
  await flushOutput();
  // The user's code may have left a timer or a connection open.
  setTimeout(() => process.exit(), SECOND).unref();
}

function printFailure(error: unknown, { json }: GlobalOptions): void {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  process.exitCode = EXIT.nothingEvaluated;
  const code = error instanceof Refusal ? error.code : isUsage ? "usage" : "internal";
  if (json) printJson({ error: { code, message: messageOf(error) } });
  // Commander has printed its own message.
  if (isUsage) return;
  printMessage(`error: ${messageOf(error)}`);
  if (code !== "internal") return;
  if (variable(process.env, "EVALWEIR_DEBUG")) console.error(error);
  else printMessage("Set EVALWEIR_DEBUG=1 to see where it arose.");
}
