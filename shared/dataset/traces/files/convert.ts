/** Converts files of OTLP JSON to JSONL, with a row for each trace. A trace may be spread over all the files. */
import { Refusal } from "../../../util/errors.ts";
import { MEGABYTE } from "../../../util/limits.ts";
import { plural } from "../../../util/number-text.ts";
import type { Source } from "../../formats/source.ts";
import { unpack } from "../../formats/unpack.ts";
import { failureLine, leftOutLine } from "../../jsonl/lines.ts";
import { ReadAhead } from "../../jsonl/read-ahead.ts";
import { spansOf } from "../otlp.ts";
import { rowOfTrace } from "../trace-row.ts";
import { requestsIn } from "./requests.ts";
import { type GroupLimits, SpanGroups } from "./span-groups.ts";

const MEMORY_BYTES = 16 * MEGABYTE;
/** Of the stored file. It is far below `MEMORY_BYTES`, since the file may be packed. */
const PARTITION_BYTES = 2 * MEGABYTE;
const PARTITIONS = { least: 16, most: 2048 };

export async function* tracesToJsonl(
  sources: Source[],
  limits: Partial<GroupLimits>,
): AsyncGenerator<Uint8Array> {
  const size = sources.reduce((sum, source) => sum + source.size, 0);
  const groups = new SpanGroups({
    memoryBytes: limits.memoryBytes ?? MEMORY_BYTES,
    partitions: Math.min(PARTITIONS.least + Math.floor(size / PARTITION_BYTES), PARTITIONS.most),
    scratchBytes: limits.scratchBytes ?? Infinity,
  });
  try {
    const failures: string[] = [];
    for (const source of sources) {
      const rejected = await addSpans(source, groups);
      const message = `${source.name.slice(-200)} has ${plural(rejected, "span")} without a valid traceId and spanId`;
      if (rejected > 0) failures.push(`${failureLine("unreadable_line", message, "")}\n`);
    }
    let [rows, leftOut] = [0, 0];
    for await (const traces of groups.traces()) {
      let lines = "";
      for (const spans of traces) {
        const row = rowOfTrace(spans);
        if (row.status === "no_model_call") leftOut++;
        else [lines, rows] = [`${lines}${JSON.stringify(row.cells)}\n`, rows + 1];
      }
      if (lines !== "") yield Buffer.from(lines);
    }
    if (rows + failures.length === 0) {
      throw new Refusal(
        "empty_dataset",
        `no model call is in the ${plural(leftOut, "trace")} that the dataset has; instrument the model's client or the agent's framework`,
      );
    }
    yield Buffer.concat([Buffer.from(failures.join("")), leftOutLine(leftOut)]);
  } finally {
    await groups.close();
  }
}

/** Returns the number of spans that belong to no trace. */
async function addSpans(source: Source, groups: SpanGroups): Promise<number> {
  const content = new ReadAhead(unpack(source));
  let rejected = 0;
  try {
    for await (const request of requestsIn(source, content)) {
      const read = spansOf(request);
      rejected += read.rejected;
      await groups.add(read.spans);
    }
    return rejected;
  } finally {
    await content.close();
  }
}
