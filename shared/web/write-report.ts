import pMap from "p-map";
import { REPORT_FILE } from "../results/file-names.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import type { RowPointer } from "../stats/top-k.ts";
import type { Totals } from "../stats/totals.ts";
import { renderPage } from "./document.ts";
import { fitRows, ROOM_FOR_ROWS } from "./fit-rows.ts";
import type { ReportRows } from "./page.ts";
import { reportPage } from "./report.ts";

const MAX_REPORT_BYTES = 5_000_000;
/** Of a table that is too large to show whole, no more than this is read, however long its rows are. */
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
  if (totals.tableBytes <= ROOM_FOR_ROWS) {
    const whole = render({ lines: (await read(0, totals.tableBytes)).slice(1).split(",\n") });
    // Text grows when it is embedded.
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

/** The first of each kind, then the second of each, and so on. */
function byImportance({ worst, failed, sample }: Totals["notable"]): RowPointer[] {
  const ranked = [failed, ...worst, sample]
    .flatMap((pointers) => pointers.map((pointer, rank) => ({ pointer, rank })))
    .sort((a, b) => a.rank - b.rank);
  return [...new Map(ranked.map(({ pointer }) => [pointer.offset, pointer])).values()];
}
