import type { Summary } from "./summary.ts";

/** The table's rows stand between head and tail, one a line, so that a result of any size can be streamed. */
export function resultHead(summary: Summary): string {
  return `${JSON.stringify(summary).slice(0, -1)},"metrics_table":[`;
}

export const RESULT_TAIL = "\n]}\n";

export interface ResultFile {
  summary: Summary;
  /** The byte at which the table's rows begin; a `RowPointer` counts from here. */
  tableStart: number;
}

/** Reads no further than the first line. */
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
