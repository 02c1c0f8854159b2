/** `evalweir export`: prints or writes a result in another format. */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { Evaluations } from "../../shared/service/evaluations.ts";
import type { RowChoice } from "../../shared/service/rows.ts";
import { EXPORT_FORMATS, type ExportFormat } from "../../shared/spec/gate.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withEvaluations } from "../options/global.ts";
import { collect } from "../options/spec.ts";
import { localPath, requireWritable } from "../output/out-folder.ts";
import { print, printable, printJson } from "../output/terminal.ts";

interface ExportOptions extends RowChoice {
  format: ExportFormat;
  out?: string;
  schema?: boolean;
  json?: boolean;
}

const LIKE_A_FILE = /\.(csv|tsv|jsonl?|ndjson|xml|md|txt)$/i;

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("print a result, or some of its rows, in another form")
    .argument("<run>", "a run id, a result folder, a latest.json, or monitors/NAME")
    .addOption(new Option("--format <format>").choices(EXPORT_FORMATS).default("jsonl"))
    .option("--where <condition>", "only rows such as 'bleu<0.2' or topic=billing; repeatable", collect)
    .option("--search <text>", "only rows that have this text")
    .option("--sort <column>", "order the rows by a metric or a column; -bleu descends")
    .option("--sample <rows>", "a random sample of the rows", sampleSize)
    .option("--inputs-only", "leave out what the run added, so that the rows can be evaluated again")
    .option("--since <time>", "a monitor's windows from this time on, or of this age, such as 7d")
    .option("--until <time>", "a monitor's windows before this time")
    .option(
      "--out <dir>",
      "write the files into this folder; with --json, by default the result's own",
      localPath,
    )
    .addOption(new Option("--schema", "print the schema of the bigquery format").conflicts("out"))
    .action((run: string, _: unknown, command: Command) =>
      withEvaluations(command, (evaluations) =>
        exportRun(evaluations, run, command.optsWithGlobals<ExportOptions>()),
      ),
    );
}

export async function exportRun(
  evaluations: Evaluations,
  run: string,
  { format, out, schema, json, where, search, sort, sample, inputsOnly, since, until }: ExportOptions,
): Promise<void> {
  if (schema && format !== "bigquery") throw new Refusal("usage", "--schema goes with --format bigquery");
  if (out !== undefined && LIKE_A_FILE.test(out) && !existsSync(out)) {
    throw new Refusal("usage", `--out takes a folder; name one, or leave it out and redirect with > ${out}`);
  }
  if (out !== undefined) requireWritable(out);
  const choice = { where, search, sort, sample, inputsOnly, since, until };
  const source = await evaluations.exportSource(run);
  if (schema || (out === undefined && !json))
    return printAll((await evaluations.export(source, format, choice))[schema ? 1 : 0]!.content);
  const paths = await evaluations.exportTo(source, format, out, choice);
  if (json) printJson({ files: paths });
  else print(paths.join("\n"));
}

function sampleSize(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("expected a number of rows, from 1");
  return Number(text);
}

async function printAll(content: string | AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const text of typeof content === "string" ? [content] : content) {
    if (!stdout.write(stdout.isTTY ? printable(text.replaceAll("\r\n", "\n")) : text))
      await once(stdout, "drain");
  }
}
