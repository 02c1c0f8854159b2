/** `evalweir calibrate`: measures a judge against people's labels. */
import { type Command, InvalidArgumentError } from "commander";
import type { CalibrateOptions } from "../../shared/results/calibrate/calibrate.ts";
import { withEvaluations } from "../options/global.ts";
import { print, printJson } from "../output/terminal.ts";

export function addCalibrateCommand(program: Command): void {
  program
    .command("calibrate")
    .description("measure a judge against people's labels")
    .argument("<run>", "a run id, a result folder or a latest.json")
    .requiredOption("--metric <name>", "the judge's metric in that run")
    .requiredOption("--labels <column>", "the column of labels; rows may leave it empty")
    .option("--threshold <score>", "for pass or fail labels: the score from which a row passes", finiteNumber)
    .action((run: string, _: unknown, command: Command) =>
      withEvaluations(command, async (evaluations) => {
        const options = command.optsWithGlobals<CalibrateOptions & { json?: boolean }>();
        const { calibrate } = await import("../../shared/results/calibrate/calibrate.ts");
        const { calibrationText } = await import("../output/calibration-text.ts");
        const calibration = await calibrate(await evaluations.result(run), options);
        if (options.json) printJson(calibration);
        else print(calibrationText(calibration));
      }),
    );
}

function finiteNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Expected a number.");
  return Number(text);
}
