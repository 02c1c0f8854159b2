import { type Cells, parseVerbatim } from "../util/json.ts";
import { clip } from "./clip.ts";
import { embeddedSize } from "./document.ts";
import type { ReportRows } from "./page.ts";

/** In bytes. */
export const ROOM_FOR_ROWS = 3_500_000;
/** Lengths to which texts are cut, tried in turn. */
const TEXT_LIMITS = [20_000, 4000, 1000, 200];

interface PickedRow {
  /** A line of `metrics_table`. */
  json: string;
  offset: number;
}

/** Makes rows fit a report: by clipping their texts and, if that is not enough, by leaving out the last. */
export function fitRows(picked: PickedRow[]): ReportRows {
  const whole = inTableOrder(picked);
  if (embeddedSize(whole) <= ROOM_FOR_ROWS) return { lines: whole };

  const parsed = picked.map(({ json }) => parseVerbatim(json) as Cells);
  let fitting: PickedRow[] = [];
  let clippedAt = 0;
  for (clippedAt of TEXT_LIMITS) {
    let room = ROOM_FOR_ROWS;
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

/** Every column stays, so that no score is lost. */
function clipRow(cells: Cells, limit: number): string {
  return JSON.stringify(
    Object.fromEntries(Object.entries(cells).map(([column, value]) => [column, clip(value, limit)])),
  );
}

function inTableOrder(rows: PickedRow[]): string[] {
  return rows.toSorted((a, b) => a.offset - b.offset).map(({ json }) => json);
}
