/** Writes a result's `report.html`, with as many of its rows as fit. */
import pMap from "p-map";
import { REPORT_FILE } from "../results/files.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import type { RowPointer } from "../stats/top-k.ts";
import type { Totals } from "../stats/totals.ts";
import { type Cells, parseVerbatim } from "../util/json.ts";
import { clip } from "./clip.ts";
import { embeddedSize, renderPage } from "./document.ts";
import type { ReportRows } from "./page.ts";
import { reportPage } from "./report.ts";

const MAX_REPORT_BYTES = 5_000_000;
/** The most that is read of a table that is too large to show whole, however long its rows are. */
const MAX_READ_BYTES = 16_000_000;

type ReadTable = (offset: number, length: number) => Promise<string>;

export async function writeReport(
  folder: ResultFolder,
  result: FoundResult,
  totals: Totals | undefined,
): Promise<void> {
  const read: ReadTable = async (start, length) =>
    Buffer.concat(await Array.fromAsync(result.table({ start, end: start + length }))).toString();
  const render = (rows: ReportRows): Buffer =>
    Buffer.from(renderPage(reportPage(result.summary, totals?.firstReasons ?? [], rows)));
  await folder.write(REPORT_FILE, await withRows(totals, read, render));
}

async function withRows(
  totals: Totals | undefined,
  read: ReadTable,
  render: (rows: ReportRows) => Buffer,
): Promise<Buffer> {
  if (!totals?.rows) return render({ lines: [] });
  if (totals.tableBytes <= MAX_ROWS_BYTES) {
    const whole = render({ lines: (await read(0, totals.tableBytes)).slice(1).split(",\n") });
    // Escaping makes the text larger, so check the page itself.
    if (whole.length < MAX_REPORT_BYTES) return whole;
  }
  return render(await notableRows(totals.notable, read));
}

async function notableRows(notable: Totals["notable"], read: ReadTable): Promise<ReportRows> {
  let room = MAX_READ_BYTES;
  const picked = await pMap(
    byImportance(notable).filter(({ length }) => (room -= length) >= 0),
    async ({ offset, length }) => ({ offset, json: (await read(offset, length)).replace(/^,?\n/, "") }),
    { concurrency: 32 },
  );
  return fitRows(picked);
}

/** Interleaves the failed, worst and sampled rows, so that cutting the list short keeps some of each kind. */
function byImportance({ worst, failed, sample }: Totals["notable"]): RowPointer[] {
  const ranked = [failed, ...worst, sample]
    .flatMap((pointers) => pointers.map((pointer, rank) => ({ pointer, rank })))
    .sort((a, b) => a.rank - b.rank);
  return [...new Map(ranked.map(({ pointer }) => [pointer.offset, pointer])).values()];
}

const MAX_ROWS_BYTES = 3_500_000;
/** The lengths to which texts are clipped, tried in this order. */
const TEXT_LIMITS = [20_000, 4000, 1000, 200];

interface PickedRow {
  /** A line of `metrics_table`. */
  json: string;
  offset: number;
}

/** Makes rows fit a report: by clipping their texts and, if that is not enough, by leaving out the last. */
function fitRows(picked: PickedRow[]): ReportRows {
  const whole = inTableOrder(picked);
  if (embeddedSize(whole) <= MAX_ROWS_BYTES) return { lines: whole };

  const parsed = picked.map(({ json }) => parseVerbatim(json) as Cells);
  let fitting: PickedRow[] = [];
  let clippedAt = 0;
  for (clippedAt of TEXT_LIMITS) {
    let room = MAX_ROWS_BYTES;
    fitting = [];
    for (const [i, cells] of parsed.entries()) {
      const json = clipRow(cells, clippedAt);
      const size = embeddedSize(json) + 1;
      if (size > room) continue;
      room -= size;
      fitting.push({ json, offset: picked[i]!.offset });
    }
    if (fitting.length === picked.length) break;
  }
  return { lines: inTableOrder(fitting), clippedAt };
}

/** Clips a row's values but keeps all of its columns, so that no score is lost. */
function clipRow(cells: Cells, limit: number): string {
  return JSON.stringify(
    Object.fromEntries(Object.entries(cells).map(([column, value]) => [column, clip(value, limit)])),
  );
}

function inTableOrder(rows: PickedRow[]): string[] {
  return rows.toSorted((a, b) => a.offset - b.offset).map(({ json }) => json);
}
