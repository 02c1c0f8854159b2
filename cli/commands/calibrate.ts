/** `evalweir calibrate`: measures a judge against people's labels. */
import { type Command, InvalidArgumentError } from "commander";
import type { Source } from "../../shared/dataset/formats/source.ts";
import type { Calibration } from "../../shared/results/calibrate/calibrate.ts";
import type { Labels } from "../../shared/results/calibrate/labels.ts";
import type { FoundResult } from "../../shared/results/folder.ts";
import { folderOfRun } from "../../shared/runs/run.ts";
import type { Evaluations } from "../../shared/service/evaluations.ts";
import { localFile } from "../../shared/service/local-files.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withEvaluations } from "../options/global.ts";
import { print, printJson } from "../output/terminal.ts";

interface Options {
  metric: string;
  labels?: string;
  labelsFrom?: string;
  threshold?: number;
  json?: boolean;
}

export function addCalibrateCommand(program: Command): void {
  program
    .command("calibrate")
    .description("measure a judge against people's labels")
    .argument("<run>", "a run id, a result folder or a latest.json")
    .requiredOption("--metric <name>", "the judge's metric in that run")
    .option("--labels <column>", "the column of labels (default: those given on the run's page)")
    .option("--labels-from <file>", "a sheet with an id and a label for some rows")
    .option("--threshold <score>", "for pass or fail labels: the score from which a row passes", finiteNumber)
    .action((run: string, _: unknown, command: Command) =>
      withEvaluations(command, async (evaluations) => {
        const options = command.optsWithGlobals<Options>();
        const { calibrationText } = await import("../output/calibration-text.ts");
        const calibration = await calibrateRun(evaluations, run, options);
        if (options.json) printJson(calibration);
        else print(calibrationText(calibration));
      }),
    );
}

async function calibrateRun(evaluations: Evaluations, run: string, options: Options): Promise<Calibration> {
  const { metric, labels, labelsFrom, threshold } = options;
  const { calibrate, calibrationOf } = await import("../../shared/results/calibrate/calibrate.ts");
  const { readJudged } = await import("../../shared/results/calibrate/judged.ts");
  const result = await evaluations.result(run);
  if (labelsFrom !== undefined) {
    const { readSheet } = await import("../../shared/results/calibrate/sheet.ts");
    const sheet = await fileAt(evaluations, labelsFrom);
    const judged = await readJudged(result, metric);
    return calibrationOf(judged, await readSheet(sheet, result, judged, labels), threshold);
  }
  if (labels !== undefined) return calibrate(result, { metric, labels, threshold });
  const { LabelFile } = await import("../../shared/results/calibrate/label-file.ts");
  const judged = await readJudged(result, metric);
  const labelsBeside = (found: FoundResult): Promise<Labels> =>
    new LabelFile(evaluations.runtime.bucket(found.file.bucket), found).read(judged);
  let stored = await labelsBeside(result);
  // A folder of `--out` is a copy, and the page stores its labels beside the original.
  const original = stored.values.size === 0 && (await evaluations.find(result.summary.run.id));
  const found = original && (await folderOfRun(evaluations.runtime, original).open());
  if (found) stored = await labelsBeside(found);
  if (stored.values.size === 0) {
    throw new Refusal(
      "no_labels",
      `run ${result.summary.run.id} has no labels for ${metric}; give some on its page in \`evalweir serve\`, or add --labels COLUMN or --labels-from FILE`,
    );
  }
  return calibrationOf(judged, stored, threshold);
}

async function fileAt({ runtime }: Evaluations, path: string): Promise<Source> {
  const { sourceOf } = await import("../../shared/runs/splitter/input.ts");
  return { ...sourceOf(runtime, await localFile(runtime, path)), name: path };
}

function finiteNumber(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Expected a number.");
  return Number(text);
}
