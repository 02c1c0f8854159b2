import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { type Command, Option } from "commander";
import { Refusal } from "../shared/errors.ts";
import type { FoundResult } from "../shared/pipeline/find-result.ts";
import type { Pipeline } from "../shared/pipeline/pipeline.ts";
import { EXPORT_FORMATS, type ExportFormat } from "../shared/spec/gate.ts";
import { withService } from "./context.ts";
import { localPath } from "./local-path.ts";
import { checkOut } from "./out-folder.ts";
import { print, printable, printJson } from "./terminal.ts";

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
      withService(command, ({ pipeline }) =>
        exportRun(pipeline, run, command.optsWithGlobals<ExportOptions>()),
      ),
    );
}

export async function exportRun(
  pipeline: Pipeline,
  run: string,
  { format, out, schema, json }: ExportOptions,
): Promise<void> {
  if (schema && format !== "bigquery") throw new Refusal("usage", "--schema goes with --format bigquery");
  if (out !== undefined && LIKE_A_FILE.test(out) && !existsSync(out)) {
    throw new Refusal("usage", `--out takes a folder; name one, or leave it out and redirect with > ${out}`);
  }
  checkOut(out);
  const { findResult } = await import("../shared/pipeline/find-result.ts");
  const { exportFiles } = await import("../shared/report/export/export.ts");
  const result = await findResult(pipeline, run, { local: true });
  const files = await exportFiles(result, format);
  if (schema || (out === undefined && !json)) return printAll(files[schema ? 1 : 0]!.content);

  const folder = pipeline.bucket(out === undefined ? folderOf(pipeline, result) : resolve(out));
  for (const { name, content } of files) await folder.write(name, content);
  const paths = files.map(({ name }) => folder.uri(name));
  if (json) printJson({ files: paths });
  else print(paths.join("\n"));
}

/** A deployment's results are read-only to its users. */
function folderOf(pipeline: Pipeline, { file }: FoundResult): string {
  const address = pipeline.bucket(file.bucket).uri(file.name);
  if (isAbsolute(address)) return dirname(address);
  throw new Refusal("usage", `${address} is not on this machine; name a folder for the files with --out`);
}

async function printAll(content: string | AsyncIterable<string>): Promise<void> {
  const { stdout } = process;
  for await (const text of typeof content === "string" ? [content] : content) {
    if (!stdout.write(stdout.isTTY ? printable(text.replaceAll("\r\n", "\n")) : text))
      await once(stdout, "drain");
  }
}
