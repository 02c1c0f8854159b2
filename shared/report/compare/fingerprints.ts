import type { Row } from "../../dataset/row.ts";
import { count } from "../number-text.ts";
import { rowCountOf, type StoredResult } from "../result-table.ts";
import { cellText, hashOf } from "./cell-text.ts";
import type { Pairing } from "./pairing.ts";

/** What two runs of one dataset have in common. Not the prompt, which is often the very thing under test. */
const COLUMNS = ["reference", "source"];
const WANTED_ROWS = 1000;
const MAX_ROWS = 20_000;

/** Hashes of some rows' texts, which show whether the rows that were paired are the same cases. */
export class Fingerprints {
  /** By column and row. */
  readonly hashes = new Map(COLUMNS.map((column) => [column, new Map<number, number>()]));
  readonly #keysBelow: number;
  #room = 2 * MAX_ROWS;

  /** A key is a hash of 53 bits, so the low ones are a random sample, and the same one in all these runs. */
  constructor(results: StoredResult[]) {
    const sizes = results.map(rowCountOf);
    this.#keysBelow = 2 ** 53 * Math.min(WANTED_ROWS / Math.min(...sizes), MAX_ROWS / Math.max(...sizes));
  }

  offer(row: Row, key: number): void {
    if (key >= this.#keysBelow || this.#room-- <= 0) return;
    for (const [column, hashes] of this.hashes) {
      // Spaces and quotes change with the file's format, as when a CSV cell holds a list.
      const text = cellText(row, column)
        .normalize()
        .replace(/[\s"']/g, "");
      if (text !== "") hashes.set(row.index, hashOf([text]));
    }
  }
}

/** Ids that merely count rows pair any two files; this says so if most pairs hold different texts. */
export function mismatchWarning(pairing: Pairing): string | undefined {
  const findings = COLUMNS.flatMap((column) => {
    const { checked, differing } = tally(pairing, column);
    return differing > checked / 2
      ? `the ${column} differs in ${count(differing)} of ${count(checked)} pairs checked`
      : [];
  });
  if (findings.length === 0) return undefined;
  return `The runs may be of different datasets: ${findings.join(", and ")}.`;
}

function tally({ tables, caseOf }: Pairing, column: string): { checked: number; differing: number } {
  const before = new Map<number, Set<number>>();
  for (const [row, hash] of tables[0].fingerprints.hashes.get(column)!) {
    const at = caseOf[0][row]!;
    before.set(at, (before.get(at) ?? new Set<number>()).add(hash));
  }
  const matches = [...tables[1].fingerprints.hashes.get(column)!].flatMap(
    ([row, hash]) => before.get(caseOf[1][row]!)?.has(hash) ?? [],
  );
  return { checked: matches.length, differing: matches.filter((isSame) => !isSame).length };
}
