/** Sorts runs into groups whose scores can be set side by side, without reading their whole tables. */
import { absentIfRefused } from "../../util/errors.ts";
import { type StoredResult, tableLines } from "../rows.ts";
import { align, commonMetrics, type RunSignatures } from "./align.ts";
import type { Both } from "./pairing.ts";

const HEAD_ROWS = 500;
const HEAD_CHARACTERS = 2_000_000;

/** A result cut down to its first rows, and held in memory. */
export async function headOf(result: StoredResult): Promise<StoredResult> {
  const lines: string[] = [];
  let room = HEAD_CHARACTERS;
  reading: for await (const chunk of tableLines(result)) {
    for (const line of chunk) if (lines.push(line) === HEAD_ROWS || (room -= line.length) < 0) break reading;
  }
  const bytes = Buffer.from(lines.join(",\n"));
  return {
    summary: { ...result.summary, summary_metrics: { row_count: lines.length } },
    async *table() {
      yield bytes;
    },
  };
}

/** Whether a comparison would pair these rows. */
export async function shareCases(heads: Both<StoredResult>): Promise<boolean> {
  return (await align([...heads], [], {}).catch(absentIfRefused)) !== undefined;
}

/** False if a metric that both runs have was scored in different ways, as by another judge. */
export function scoreAlike(summaries: Both<RunSignatures>): boolean {
  return commonMetrics(summaries).notCompared.every(({ code }) => code === "missing_metric");
}
