import type { Row } from "../../dataset/rows/row.ts";
import { rowCountOf, type StoredResult } from "../rows.ts";
import { cellText, hashOf } from "./cell-text.ts";

/** What two runs of one dataset have in common. Not the prompt, which is often the very thing under test. */
export const FINGERPRINTED_COLUMNS = ["reference", "source"];
const WANTED_ROWS = 1000;
const MAX_ROWS = 20_000;

/** Hashes of some rows' texts, which show whether the rows that were paired are the same cases. */
export class Fingerprints {
  /** By column and row. */
  readonly hashes = new Map(FINGERPRINTED_COLUMNS.map((column) => [column, new Map<number, number>()]));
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
