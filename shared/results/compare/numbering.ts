/** A hash table that numbers distinct keys from 0. A `Map` of millions of floats would fill the heap. */

export class Numbering {
  readonly #keys: Float64Array;
  /** An open-addressed table of numbers; -1 where it is free. */
  readonly #slots: Int32Array;
  readonly #shift: number;
  #size = 0;

  /** `capacity` is the most keys that it will be given. */
  constructor(capacity: number) {
    this.#shift = Math.clz32(Math.ceil(1.5 * capacity) + 1);
    this.#keys = new Float64Array(capacity);
    this.#slots = new Int32Array(2 ** (32 - this.#shift)).fill(-1);
  }

  get size(): number {
    return this.#size;
  }

  numberOf(key: number): number {
    const slots = this.#slots;
    let slot = Math.imul(key, 0x9e3779b1) >>> this.#shift;
    while (slots[slot]! >= 0 && this.#keys[slots[slot]!] !== key) slot = (slot + 1) % slots.length;
    if (slots[slot]! < 0) {
      this.#keys[this.#size] = key;
      slots[slot] = this.#size++;
    }
    return slots[slot]!;
  }
}
