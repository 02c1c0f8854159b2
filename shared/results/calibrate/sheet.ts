/** Reads labels from a sheet that was filled in elsewhere, and finds the row of the result that each is for. */
import { toJsonl } from "../../dataset/formats/convert.ts";
import type { Source } from "../../dataset/formats/source.ts";
import { batchOfLines } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import { cellText } from "../../dataset/rows/cell-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { QUESTIONS, TRIAL } from "../../scoring/case-key.ts";
import { Refusal } from "../../util/errors.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { foldText } from "../../util/normalize.ts";
import { columnsOf, forEachRow, storedRow, type StoredResult } from "../rows.ts";
import type { Judged } from "./judged.ts";
import { labelOf, type Labels } from "./labels.ts";

/** The sheet is held in memory. */
const MAX_SHEET_BYTES = 200 * MEGABYTE;
const ANSWERS = ["response", "baseline_model_response"];

interface Entry {
  place: string;
  label: number;
  textOf(column: string): string;
  /** Whether some row has its key, and those that agree with it in all else. */
  isKnown: boolean;
  matches: { position: number; answers: string }[];
}

/**
 * Rows are found by `id` or, without one, by their texts. A label that fits no row, or several, is an error, except
 * that a sampled run may lack as many labelled rows as it left out.
 */
export async function readSheet(
  sheet: Source,
  result: StoredResult,
  { isPairwise }: Judged,
  column = "label",
): Promise<Labels> {
  const entries = await entriesOf(sheet, result, column, isPairwise);
  const given = (columns: string[]): string[] =>
    columns.filter((name) => entries.some((entry) => entry.textOf(name) !== ""));
  const keyColumns = given(["id"]).length > 0 ? ["id"] : given([...QUESTIONS, ...ANSWERS]);
  if (keyColumns.length === 0)
    throw new Refusal(
      "missing_column",
      `${sheet.name} needs an id, a prompt or a response, to find each label's row`,
    );
  const checked = given([TRIAL, ...ANSWERS]);

  const keyOf = (textOf: Entry["textOf"]): string => JSON.stringify(keyColumns.map(textOf));
  const byKey = Map.groupBy(entries, (entry) => keyOf((name) => entry.textOf(name)));
  await forEachRow(result, (row) => {
    for (const entry of byKey.get(keyOf((name) => comparable(row, name))) ?? []) {
      entry.isKnown = true;
      if (!checked.every((name) => entry.textOf(name) === comparable(row, name))) continue;
      const answers = JSON.stringify(ANSWERS.map((name) => comparable(row, name)));
      entry.matches.push({ position: row.index, answers });
    }
  });

  const values = new Map<number, number>();
  const run = `run ${result.summary.run.id}`;
  const { rows = 0, of = 0 } = result.summary.run.sample ?? {};
  const known = entries.filter(({ isKnown }) => isKnown);
  const isRestLeftOut = known.length > 0 && entries.length - known.length <= of - rows;
  for (const { place, label, isKnown, matches } of isRestLeftOut ? known : entries) {
    const refusal = (problem: string): Refusal => new Refusal("bad_label", `${place} ${problem}`);
    if (!isKnown) throw refusal(`matches no row of ${run} by ${keyColumns.join(", ")}`);
    if (matches.length === 0)
      throw refusal(
        `differs from its row of ${run} in ${checked.join(" or ")}; is the sheet of another run?`,
      );
    if (matches.some(({ answers }) => answers !== matches[0]!.answers))
      throw refusal(`matches ${matches.length} rows of ${run}; add the column response or trial`);
    // Of rows that are alike, each takes one label.
    const { position } = matches.find((match) => !values.has(match.position)) ?? matches[0]!;
    if ((values.get(position) ?? label) !== label) throw refusal("gives its row a second, different label");
    values.set(position, label);
  }
  return { source: sheet.name, values };
}

/** The sheet's rows that have a label. */
async function entriesOf(
  sheet: Source,
  result: StoredResult,
  column: string,
  isPairwise: boolean,
): Promise<Entry[]> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of toJsonl([sheet])) {
    if ((bytes += chunk.length) > MAX_SHEET_BYTES)
      throw new Refusal(
        "too_large",
        `${sheet.name} is over ${MAX_SHEET_BYTES / MEGABYTE} MB; keep only id and ${column}`,
      );
    chunks.push(chunk);
  }
  const mapping = columnsOf(result.summary.run.spec);
  const entries: Entry[] = [];
  for (const row of readRows(batchOfLines(Buffer.concat(chunks)))) {
    if (row.failure) throw new Refusal("unreadable_dataset", `${sheet.name}: ${row.failure.message}`);
    const place = `${sheet.name}, line ${row.line},`;
    const label = labelOf(row, column, isPairwise, place);
    if (label === undefined) continue;
    // An export has the dataset's own names for its columns, and a sheet made by hand may have ours.
    const mapped = mapping ? storedRow(row.origin!.json, row.index, mapping) : row;
    const textOf = (name: string): string => comparable(mapped, name) || comparable(row, name);
    entries.push({ place, label, textOf, isKnown: false, matches: [] });
  }
  if (entries.length === 0)
    throw new Refusal(
      "no_labels",
      `${sheet.name} has no label in a column ${column}; name the column with --labels`,
    );
  return entries;
}

/** A cell without what a spreadsheet changes: line ends, outer spaces, and the quote that guards a formula. */
function comparable(row: Row, column: string): string {
  return foldText(cellText(row, column), false).replaceAll(/\s+/g, " ").replace(/^'/, "").trim();
}
