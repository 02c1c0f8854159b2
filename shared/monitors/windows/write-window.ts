/** Writes a window's `result.json`, `summary.json` and `report.html`, in the same form as a run's. */
import { pMapIterable } from "p-map";
import { type Content, type ObjectInfo, ObjectNotFound, readBytes } from "../../ports/bucket.ts";
import { type Stored, updateDocument } from "../../ports/store.ts";
import { EXPORT_FILES, RESULT_FILE } from "../../results/files.ts";
import { ResultFolder } from "../../results/folder.ts";
import { FORMAT, type Summary } from "../../results/summary.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import type { RowPointer } from "../../stats/top-k.ts";
import type { Totals } from "../../stats/totals.ts";
import { isoTime } from "../../util/clock.ts";
import { writeReport } from "../../web/write-report.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { manifestsOf, deleteManifests } from "./parts.ts";
import { erased, figuresOfWindow, folderOfWindow, type Window, windowWrite } from "./window.ts";

interface WindowSummary extends Summary {
  window: Pick<Window, "monitor" | "events" | "pages"> & { start: string; end: string; erased: boolean };
}

/**
 * Replaces a file only if it is still as it was listed. Otherwise a slow writer could put back the text that another
 * has just erased.
 */
class ListedFolder extends ResultFolder {
  /** True once a write has found its file changed. */
  wasOvertaken = false;
  #files: ObjectInfo[] = [];

  /** Listing also removes the temporary files of a writer that was killed. */
  async list(): Promise<void> {
    this.#files = await Array.fromAsync(this.bucket.list(this.prefix));
  }

  listedGeneration(name: string): string | null {
    return this.#files.find((file) => file.name === this.prefix + name)?.generation ?? null;
  }

  override async write(name: string, content: Content): Promise<boolean> {
    const options = { ifGeneration: this.listedGeneration(name) };
    const isWritten = await this.bucket.write(this.prefix + name, content, options);
    this.wasOvertaken ||= !isWritten;
    return isWritten;
  }

  /** `evalweir export --json` writes a copy of the rows here. */
  async deleteExports(): Promise<void> {
    for (const name of Object.values(EXPORT_FILES).flat())
      if (this.listedGeneration(name) !== null) await this.bucket.delete(this.prefix + name);
  }
}

/**
 * Writes or rewrites the files. Safe to run concurrently: if the window changes meanwhile, it stays marked unwritten.
 */
export async function writeWindow(runtime: Runtime, seen: Window): Promise<void> {
  const { bucket, prefix } = folderOfWindow(runtime, seen);
  const folder = new ListedFolder(bucket, prefix);
  // Look at the files before the document, so that the document is at least as new.
  await folder.list();
  const ifGeneration = folder.listedGeneration(RESULT_FILE);
  const stored = await runtime.store.get<Window>(MONITOR_COLLECTIONS.windows, seen.id);
  if (!stored?.data.unwritten) return;
  const window = stored.data;

  const summary = summaryOf(runtime, window);
  try {
    if (!(await folder.writeResult(summary, tableOf(runtime, window, folder), ifGeneration))) return;
  } catch (error) {
    if (!(error instanceof ObjectNotFound)) throw error;
    if (((await folder.stat(RESULT_FILE))?.generation ?? null) !== ifGeneration) return;
    // The rows expired or were removed before they could be written. Erase the window, so that its figures still are.
    return eraseWindow(runtime, window);
  }
  await writeReport(folder, { ...(await folder.open())!, summary }, tableTotals(window));
  await folder.writeSummary(summary);
  if (folder.wasOvertaken) return;
  if (window.heldSince === undefined) await folder.deleteExports();
  await deleteManifests(runtime, window.id, window.pages);
  await updateWindow(runtime, window.id, ({ data, version }) => ({
    ...data,
    writtenAt: runtime.clock.now(),
    unwritten: version !== stored.version,
  }));
}

/** Deletes the window's parts, and marks its files to be written again without rows. `spec` replaces its own. */
export async function eraseWindow(runtime: Runtime, { id, pages }: Window, spec?: Spec): Promise<void> {
  await deleteManifests(runtime, id, pages);
  const latest = await updateWindow(runtime, id, ({ data }) => erased({ ...data, spec: spec ?? data.spec }));
  if (latest.pages > pages) await deleteManifests(runtime, id, latest.pages);
}

/** Updates the document with optimistic concurrency. A window that still takes events changes every second. */
export async function updateWindow(
  { store, clock }: Runtime,
  id: string,
  change: (stored: Stored<Window>) => Window,
): Promise<Window> {
  return (await updateDocument<Window>(store, MONITOR_COLLECTIONS.windows, id, (stored) =>
    windowWrite(change(stored), stored.version, clock.now()),
  ))!;
}

/** The rows that the folder's result has already, and then those of the newer parts. */
async function* tableOf(runtime: Runtime, window: Window, folder: ResultFolder): AsyncIterable<Uint8Array> {
  if (window.heldSince === undefined) return;
  const written = await folder.open();
  if (written) yield* written.table({ start: 0, end: written.tableBytes });
  const work = runtime.bucket(runtime.buckets.work);
  const names = unwrittenParts(runtime, window, written);
  let isFirst = !written;
  for await (const part of pMapIterable(names, (name) => readBytes(work, name), { concurrency: 16 })) {
    yield isFirst ? part.subarray(1) : part;
    isFirst = false;
  }
}

/** The names of the parts that the written result, if there is one, does not hold yet. */
export async function* unwrittenParts(
  runtime: Runtime,
  { id, pages: end }: Window,
  written: { summary: Summary } | undefined,
): AsyncIterable<string> {
  let next = written ? (written.summary as WindowSummary).window.pages : 0;
  for await (const manifests of manifestsOf(runtime, id, end)) {
    for (const { data } of manifests) {
      if (data.number !== next) continue;
      next++;
      yield* data.parts;
    }
  }
  if (next < end) throw new ObjectNotFound(`page ${next} of window ${id} is gone`);
}

/**
 * The totals, with their byte offsets adjusted to the written table: that lacks the first comma or, once erased, all
 * rows.
 */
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

function summaryOf(runtime: Runtime, window: Window): WindowSummary {
  const { monitor, spec, events, pages } = window;
  const [start, end] = [isoTime(window.start), isoTime(window.end)];
  return {
    ...figuresOfWindow(runtime, window),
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
      output: folderOfWindow(runtime, window).uri,
      attempt: 1,
      started_at: start,
      finished_at: end,
      spec,
    },
  };
}
