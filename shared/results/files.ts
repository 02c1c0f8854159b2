/** The names of a result's files, and the layout of `result.json`. */
import type { ExportFormat } from "../spec/gate.ts";
import type { Summary } from "./summary.ts";

/** Each format's files, the main one first. */
export const EXPORT_FILES = {
  csv: ["result.csv"],
  jsonl: ["result.jsonl"],
  junit: ["junit.xml"],
  markdown: ["summary.md"],
  bigquery: ["bigquery.jsonl", "bigquery.schema.json"],
} as const satisfies Record<ExportFormat, readonly string[]>;

/** The files that every result has. The summary is written last, and marks the folder as complete. */
export const RESULT_FILE = "result.json";
export const REPORT_FILE = "report.html";
export const SUMMARY_FILE = "summary.json";
/** What a matrix has in place of `result.json`. */
export const MATRIX_FILE = "matrix.json";
/** People's labels, if any were given on the run's page. */
export const LABELS_FILE = "labels.json";
/** A copy of the newest summary of a dropped file, in the folder above its results. */
export const LATEST_FILE = "latest.json";

/** The folder of a large result's index, which is derived from `result.json` when its rows are first asked for. */
export const INDEX_FOLDER = "index/";

/** Every file that a result's folder may hold. */
export const ALL_RESULT_FILES: string[] = [
  RESULT_FILE,
  REPORT_FILE,
  SUMMARY_FILE,
  MATRIX_FILE,
  ...Object.values(EXPORT_FILES).flat(),
];

/** The first line of `result.json`. The rows follow, one on each line, so that a result of any size can be streamed. */
export function resultHead(summary: Summary): string {
  return `${JSON.stringify(summary).slice(0, -1)},"metrics_table":[`;
}

export const RESULT_TAIL = "\n]}\n";

export interface ResultFile {
  summary: Summary;
  /** The byte at which the table's rows begin; a `RowPointer` counts from here. */
  tableStart: number;
}

/** Reads the summary from the first line, and no further. */
export async function readResultHead(chunks: AsyncIterable<Uint8Array>): Promise<ResultFile> {
  const head: Uint8Array[] = [];
  for await (const chunk of chunks) {
    const lineEnd = chunk.indexOf(0x0a);
    head.push(lineEnd < 0 ? chunk : chunk.subarray(0, lineEnd));
    if (lineEnd >= 0) break;
  }
  const line = Buffer.concat(head);
  const { metrics_table: _, ...summary } = JSON.parse(`${line.toString()}]}`) as Summary & {
    metrics_table: [];
  };
  return { summary, tableStart: line.length };
}
