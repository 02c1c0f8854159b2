/** Numbers the distinct words of some texts from 1, without allocating a string for each. */
import { withRoom } from "../buffers.ts";
import { PairTable } from "../pair-table.ts";

/**
 * The hash seed. It is random, so that no fixed list of colliding words can slow a run down. Ids do not depend on
 * it.
 */
export const EMPTY_HASH = (Math.random() * 2 ** 30) | 0;

export function extendHash(hash: number, unit: number): number {
  return Math.imul(hash ^ unit, 0x01000193);
}

export class Vocabulary {
  /** The texts as UTF-16, which reads faster from an array than from a string. Words are ranges of it. */
  units = new Uint16Array(4096);
  /** How much of `units` is in use. */
  length = 0;
  #bytes = Buffer.from(this.units.buffer);
  readonly #words = new PairTable();
  /** Where each word was first seen: its start and end, side by side. */
  #ranges: Int32Array = new Int32Array(1024);

  get size(): number {
    return this.#words.size;
  }

  clear(): void {
    this.length = 0;
    this.#words.clear();
  }

  /** Adds a text to `units`. A space follows it, outside `length`, so that a scan needs no check for the end. */
  append(text: string): void {
    const end = this.length + text.length;
    this.#reserve(end);
    this.#bytes.write(text, 2 * this.length, "utf16le");
    this.units[end] = 0x20;
    this.length = end;
  }

  /** The id of the word from `start` to `end`. A word whose hash another word has taken tries the next one. */
  idOf(start: number, end: number, hash: number): number {
    const known = this.#words.size;
    for (; ; hash = (hash + 1) | 0) {
      const id = this.#words.idOf(hash, end - start);
      if (id > known) {
        if (2 * id >= this.#ranges.length) this.#ranges = withRoom(this.#ranges, 2 * id + 2);
        this.#ranges[2 * id] = start;
        this.#ranges[2 * id + 1] = end;
        return id;
      }
      if (this.#spells(id, start, end)) return id;
    }
  }

  /** The id of a word that is not among the texts. */
  add(word: string): number {
    const start = this.length;
    this.append(word);
    return this.#idOfLast(start);
  }

  /** The id in this vocabulary of a word from another one. */
  adopt(other: Vocabulary, id: number): number {
    const start = this.length;
    const from = other.#ranges[2 * id]!;
    const to = other.#ranges[2 * id + 1]!;
    this.#reserve(start + to - from);
    for (let at = from; at < to; at++) this.units[this.length++] = other.units[at]!;
    return this.#idOfLast(start);
  }

  spelling(id: number): string {
    return this.#bytes.toString("utf16le", 2 * this.#ranges[2 * id]!, 2 * this.#ranges[2 * id + 1]!);
  }

  /** The id of the word at the end of `units`, which stays there only if it is new. */
  #idOfLast(start: number): number {
    let hash = EMPTY_HASH;
    for (let at = start; at < this.length; at++) hash = extendHash(hash, this.units[at]!);
    const known = this.size;
    const id = this.idOf(start, this.length, hash);
    if (id <= known) this.length = start;
    return id;
  }

  #reserve(end: number): void {
    if (end < this.units.length) return;
    const larger = new Uint16Array(2 * end);
    larger.set(this.units);
    this.units = larger;
    this.#bytes = Buffer.from(larger.buffer);
  }

  #spells(id: number, start: number, end: number): boolean {
    const units = this.units;
    for (let at = start, other = this.#ranges[2 * id]!; at < end; at++, other++) {
      if (units[at] !== units[other]) return false;
    }
    return true;
  }
}
