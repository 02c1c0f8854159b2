/** `evalweir export`: prints or writes a result in another format. */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { Evaluations } from "../../shared/service/evaluations.ts";
import { EXPORT_FORMATS, type ExportFormat } from "../../shared/spec/gate.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { withEvaluations } from "../options/global.ts";
import { localPath, requireWritable } from "../output/out-folder.ts";
import { print, printable, printJson } from "../output/terminal.ts";

interface ExportOptions {
  format: ExportFormat;
  out?: string;
  schema?: boolean;
  json?: boolean;
}

const LIKE_A_FILE = /\.(csv|tsv|jsonl?|ndjson|xml|md|txt)$/i;

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("print a result in another form")
    .argument("<run>", "a run id, a result folder or a latest.json")
    .addOption(new Option("--format <format>").choices(EXPORT_FORMATS).makeOptionMandatory())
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
  { format, out, schema, json }: ExportOptions,
): Promise<void> {
  if (schema && format !== "bigquery") throw new Refusal("usage", "--schema goes with --format bigquery");
  if (out !== undefined && LIKE_A_FILE.test(out) && !existsSync(out)) {
    throw new Refusal("usage", `--out takes a folder; name one, or leave it out and redirect with > ${out}`);
  }
  if (out !== undefined) requireWritable(out);
  const result = await evaluations.result(run);
  if (schema || (out === undefined && !json))
    return printAll((await evaluations.export(result, format))[schema ? 1 : 0]!.content);
  const paths = await evaluations.exportTo(result, format, out);
  if (json) printJson({ files: paths });
  else print(paths.join("\n"));
}

async function printAll(content: string | AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const text of typeof content === "string" ? [content] : content) {
    if (!stdout.write(stdout.isTTY ? printable(text.replaceAll("\r\n", "\n")) : text))
      await once(stdout, "drain");
  }
}
