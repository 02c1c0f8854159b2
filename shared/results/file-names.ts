import type { ExportFormat } from "../spec/gate.ts";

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
/** Stands above the results of one dropped file, and is a copy of the newest one's summary. */
export const LATEST_FILE = "latest.json";

/** Every file that a result's folder may hold. */
export const ALL_RESULT_FILES: string[] = [
  RESULT_FILE,
  REPORT_FILE,
  SUMMARY_FILE,
  ...Object.values(EXPORT_FILES).flat(),
];
