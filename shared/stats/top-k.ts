/** Keeps pointers to the k rows of a table that have the lowest keys. */

/** Where a row lies in a table's bytes, and the key by which it was picked. */
export interface RowPointer {
  key: number;
  offset: number;
  length: number;
}

/** Among rows with equal keys, the earliest are kept. */
export class TopK {
  readonly #size: number;
  #rows: RowPointer[] = [];
  #threshold = Infinity;

  constructor(size: number) {
    this.#size = size;
  }

  offer(key: number, offset: number, length: number): void {
    if (key >= this.#threshold) return;
    this.#rows.push({ key, offset, length });
    if (this.#rows.length < 2 * this.#size) return;
    this.#rows = this.finish();
    this.#threshold = this.#rows.at(-1)!.key;
  }

  finish(): RowPointer[] {
    return lowest(this.#rows, this.#size);
  }
}

/** Merges the top rows of two tables, where the second table starts `shift` bytes after the first. */
export function mergeTopK(
  first: RowPointer[],
  second: RowPointer[],
  shift: number,
  size: number,
): RowPointer[] {
  return lowest([...first, ...second.map((row) => ({ ...row, offset: row.offset + shift }))], size);
}

function lowest(rows: RowPointer[], size: number): RowPointer[] {
  return rows.sort((a, b) => a.key - b.key || a.offset - b.offset).slice(0, size);
}
