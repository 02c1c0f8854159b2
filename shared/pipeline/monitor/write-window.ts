/** A window's files: `result.json`, `summary.json` and `report.html`, as a run has them. */
import { pMapIterable } from "p-map";
import { isoTime } from "../../clock.ts";
import { readBytes } from "../../objects.ts";
import { type Bucket, type ObjectInfo, ObjectNotFound, type Stored } from "../../ports.ts";
import { readResultHead, RESULT_TAIL, resultHead } from "../../report/result-file.ts";
import { FORMAT, type Summary } from "../../report/summary.ts";
import type { RowPointer } from "../../stats/top.ts";
import type { Totals } from "../../stats/totals.ts";
import { summaryText } from "../latest.ts";
import type { Pipeline } from "../pipeline.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { pagesOf, releasePages } from "./pages.ts";
import { erased, figuresOfWindow, type Window, windowFolder, windowWrite } from "./window.ts";

interface WindowSummary extends Summary {
  window: Pick<Window, "monitor" | "events" | "pages"> & { start: string; end: string; erased: boolean };
}

/** Writes or revises the files. May run twice at once: whoever finds the window changed leaves it to be written again. */
export async function writeWindow(pipeline: Pipeline, seen: Window): Promise<void> {
  const results = pipeline.bucket(pipeline.buckets.results);
  const folder = `${windowFolder(seen)}/`;
  const name = `${folder}result.json`;
  // The file first, so that the document is at least as new. Listing also clears what a killed writer left.
  const earlier = (await Array.fromAsync(results.list(folder))).find((file) => file.name === name);
  const stored = await pipeline.store.get<Window>(MONITOR_COLLECTIONS.windows, seen.id);
  if (!stored?.data.unwritten) return;
  const window = stored.data;
  const summary = summaryOf(pipeline, window);
  const head = resultHead(summary);
  const ifGeneration = earlier?.generation ?? null;
  try {
    if (!(await results.write(name, resultOf(pipeline, window, head, earlier), { ifGeneration }))) return;
  } catch (error) {
    if (!(error instanceof ObjectNotFound)) throw error;
    if (((await results.stat(name))?.generation ?? null) !== ifGeneration) return;
    // The rows expired or were removed before they could be written. The figures still can be.
    return eraseWindow(pipeline, window);
  }

  const { writeReport } = await import("../write-report.ts");
  const finished = { summary, folder, tableStart: Buffer.byteLength(head), totals: tableTotals(window) };
  await writeReport(pipeline, finished);
  await results.write(`${folder}summary.json`, summaryText(summary));
  await releasePages(pipeline, window.id, window.pages);
  await updateWindow(pipeline, window.id, ({ data, version }) => ({
    ...data,
    writtenAt: pipeline.clock.now(),
    unwritten: version !== stored.version,
  }));
}

/** Leaves the files to be written again, without rows. */
export async function eraseWindow(pipeline: Pipeline, { id, pages }: Window): Promise<void> {
  await releasePages(pipeline, id, pages);
  const latest = await updateWindow(pipeline, id, ({ data }) => erased(data));
  if (latest.pages > pages) await releasePages(pipeline, id, latest.pages);
}

/** A window that still takes events changes every second, so `change` is applied until it holds. */
async function updateWindow(
  { store, clock }: Pipeline,
  id: string,
  change: (stored: Stored<Window>) => Window,
): Promise<Window> {
  for (;;) {
    const stored = (await store.get<Window>(MONITOR_COLLECTIONS.windows, id))!;
    const window = change(stored);
    if (await store.commit([windowWrite(window, stored.version, clock.now())])) return window;
  }
}

async function* resultOf(
  pipeline: Pipeline,
  window: Window,
  head: string,
  earlier: ObjectInfo | undefined,
): AsyncIterable<Uint8Array | string> {
  yield head;
  if (window.heldSince !== undefined) {
    const written = earlier && (await tableIn(pipeline.bucket(pipeline.buckets.results), earlier));
    if (written) yield* written.rows;
    const work = pipeline.bucket(pipeline.buckets.work);
    const names = partsFrom(pipeline, window, written?.pages ?? 0);
    let isFirst = !written;
    for await (const part of pMapIterable(names, (name) => readBytes(work, name), { concurrency: 16 })) {
      yield isFirst ? part.subarray(1) : part;
      isFirst = false;
    }
  }
  yield RESULT_TAIL;
}

async function tableIn(
  results: Bucket,
  { name, generation, size }: ObjectInfo,
): Promise<{ pages: number; rows: AsyncIterable<Uint8Array> }> {
  const { summary, tableStart: start } = await readResultHead(results.read(name, { generation }));
  const rows = results.read(name, { generation, start, end: size - RESULT_TAIL.length });
  return { pages: (summary as WindowSummary).window.pages, rows };
}

async function* partsFrom(
  pipeline: Pipeline,
  { id, pages: end }: Window,
  first: number,
): AsyncIterable<string> {
  let next = first;
  for await (const pages of pagesOf(pipeline, id, end)) {
    for (const { data } of pages) {
      if (data.number !== next) continue;
      next++;
      yield* data.parts;
    }
  }
  if (next < end) throw new ObjectNotFound(`page ${next} of window ${id} is gone`);
}

/** The totals as they describe the written table, which lacks the first part's comma, or all rows. */
function tableTotals({ totals, heldSince }: Window): Totals {
  const { notable, tableBytes } = totals!;
  if (heldSince === undefined) return { ...totals!, tableBytes: 0 };
  const shift = (pointers: RowPointer[]): RowPointer[] =>
    pointers.map((row) =>
      row.offset > 0 ? { ...row, offset: row.offset - 1 } : { ...row, length: row.length - 1 },
    );
  return {
    ...totals!,
    tableBytes: tableBytes - 1,
    notable: {
      worst: notable.worst.map(shift),
      failed: shift(notable.failed),
      sample: shift(notable.sample),
    },
  };
}

function summaryOf(pipeline: Pipeline, window: Window): WindowSummary {
  const { monitor, spec, events, pages } = window;
  const [start, end] = [isoTime(window.start), isoTime(window.end)];
  return {
    ...figuresOfWindow(pipeline, window),
    metadata: { experiment: spec.experiment ?? monitor, experiment_run: start },
    window: { monitor, start, end, events, pages, erased: window.heldSince === undefined },
    run: {
      format: FORMAT,
      id: window.id,
      status: events.failed > 0 ? "partial" : "succeeded",
      usage: window.usage,
      failed_rows: events.failed,
      dataset: [`monitors/${monitor}`],
      uploaded_at: start,
      output: pipeline.bucket(pipeline.buckets.results).uri(windowFolder(window)),
      attempt: 1,
      started_at: start,
      finished_at: end,
      spec,
    },
  };
}
