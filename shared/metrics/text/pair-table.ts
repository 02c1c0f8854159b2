/** A hash table that numbers distinct pairs of 32-bit integers from 1, in the order first seen. */

const FIRST_BITS = 12;
/** Slots per pair, at least. A sparse table seldom needs a second probe. */
const SPARSENESS = 4;
const LAST_BASE = 2 ** 29;

/** Pairs are compared in full, so a hash collision never merges two. */
export class PairTable {
  /** The highest id so far. */
  size = 0;
  /** A slot holds `base + id`. Anything lower is left from before the last `clear`, and counts as empty. */
  #slots = new Int32Array(1 << FIRST_BITS);
  #base = 0;
  #shift = 32 - FIRST_BITS;
  /** The pair of each id, side by side. */
  #pairs = new Int32Array((2 << FIRST_BITS) / SPARSENESS);

  clear(): void {
    this.#base += this.size;
    this.size = 0;
    if (this.#base > LAST_BASE) {
      this.#slots.fill(0);
      this.#base = 0;
    }
  }

  idOf(first: number, second: number): number {
    const slots = this.#slots;
    const pairs = this.#pairs;
    const base = this.#base;
    let slot = Math.imul(Math.imul(first, 0x85ebca6b) + second, 0x9e3779b1) >>> this.#shift;
    for (let id = slots[slot]! - base; id > 0; id = slots[slot]! - base) {
      if (pairs[2 * id] === first && pairs[2 * id + 1] === second) return id;
      slot = (slot + 1) & (slots.length - 1);
    }
    const id = ++this.size;
    slots[slot] = base + id;
    pairs[2 * id] = first;
    pairs[2 * id + 1] = second;
    if (2 * id + 2 === pairs.length) this.#grow();
    return id;
  }

  #grow(): void {
    const pairs = this.#pairs;
    this.#slots = new Int32Array(2 * this.#slots.length);
    this.#pairs = new Int32Array(2 * pairs.length);
    this.#shift--;
    this.size = 0;
    for (let at = 2; at < pairs.length; at += 2) this.idOf(pairs[at]!, pairs[at + 1]!);
  }
}
