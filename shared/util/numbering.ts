/** A hash table that numbers distinct keys from 0. A `Map` of millions of floats would fill the heap. */

export class Numbering {
  #keys!: Float64Array;
  /** An open-addressed table of numbers; -1 where it is free. */
  #slots!: Int32Array;
  #shift!: number;
  #size = 0;

  /** `capacity` is about the most keys that it will be given. It grows if there are more. */
  constructor(capacity: number) {
    this.#allocate(capacity);
  }

  get size(): number {
    return this.#size;
  }

  numberOf(key: number): number {
    const slots = this.#slots;
    let slot = Math.imul(key, 0x9e3779b1) >>> this.#shift;
    while (slots[slot]! >= 0 && this.#keys[slots[slot]!] !== key) slot = (slot + 1) & (slots.length - 1);
    if (slots[slot]! >= 0) return slots[slot]!;
    if (this.#size === this.#keys.length) return this.#grow().numberOf(key);
    this.#keys[this.#size] = key;
    return (slots[slot] = this.#size++);
  }

  clear(): void {
    this.#slots.fill(-1);
    this.#size = 0;
  }

  #allocate(capacity: number): void {
    const keys = Math.ceil(1.02 * capacity) + 1;
    this.#shift = Math.clz32(Math.ceil(1.5 * keys));
    this.#keys = new Float64Array(keys);
    this.#slots = new Int32Array(2 ** (32 - this.#shift));
    this.clear();
  }

  #grow(): this {
    const keys = this.#keys;
    this.#allocate(2 * keys.length);
    for (const key of keys) this.numberOf(key);
    return this;
  }
}
