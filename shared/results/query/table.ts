/** A stored table of scored rows, which can be scanned whole or read at byte offsets. */
import type { MetricInfo } from "../../metrics/metric.ts";
import type { Spec } from "../../spec/spec.ts";
import { idOf } from "../../util/hash.ts";
import type { FoundResult, ResultFolder } from "../folder.ts";
import { rowCountOf } from "../rows.ts";

/** The table of a `result.json`, or a part of an open window. */
export interface Table {
  /** The run or window that it belongs to, for messages. */
  id: string;
  /** Changes whenever the bytes do, so that no index outlives them. */
  version: string;
  spec: Spec;
  metrics: (Pick<MetricInfo, "name" | "range"> & { isAlwaysScored?: boolean })[];
  /** How many rows it must have, if that is known. */
  rows?: number;
  read(range?: { start: number; end: number }): AsyncIterable<Uint8Array>;
  /** The folder in which its index may be stored. Without one, the index is kept in memory only. */
  folder?: ResultFolder;
}

export function tableOf(result: FoundResult, folder?: ResultFolder): Table {
  const { summary, file } = result;
  return {
    id: summary.run.id,
    version: idOf(file.bucket, file.name, file.generation, file.size),
    spec: summary.run.spec,
    metrics: Object.entries(summary.statistics).map(([name, { range, scored }]) => ({
      name,
      range: range ?? undefined,
      isAlwaysScored: scored === rowCountOf(result),
    })),
    rows: rowCountOf(result),
    read: (range) => result.table(range),
    folder,
  };
}
