/** Exports a result in any of the formats. */
import type { ExportFormat } from "../../spec/gate.ts";
import { EXPORT_FILES } from "../files.ts";
import { type StoredResult, tableLines } from "../rows.ts";
import { bigquery } from "./bigquery.ts";
import { csv } from "./csv.ts";
import { junit } from "./junit.ts";
import { markdown } from "./markdown.ts";

export interface ExportedFile {
  name: string;
  content: string | AsyncIterable<string>;
}

/** Returns the format's files, the main one first. A table's content is streamed. */
export async function exportFiles(result: StoredResult, format: ExportFormat): Promise<ExportedFile[]> {
  const contents =
    format === "bigquery" ? await bigquery(result) : [{ csv, jsonl, junit, markdown }[format](result)];
  return EXPORT_FILES[format].map((name, index) => ({ name, content: contents[index]! }));
}

async function* jsonl(result: StoredResult): AsyncGenerator<string> {
  for await (const lines of tableLines(result)) yield lines.map((line) => `${line}\n`).join("");
}
