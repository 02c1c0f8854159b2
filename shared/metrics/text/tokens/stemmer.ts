/** Gives words with the same stem the same token id. */
import { withRoom } from "../buffers.ts";
import { PairTable } from "../pair-table.ts";
import { porterStem } from "./porter.ts";
import type { Tokens } from "./tokens.ts";
import { Vocabulary } from "./vocabulary.ts";

/** The cache is cleared when its words have more characters than this, which is some 100,000 words. */
const MEMORY = 1 << 20;
/** rouge-score leaves shorter words alone. Porter's rules are for English, so other letters rule a word out. */
const STEMMABLE = /^[a-z0-9]{4,}$/;

/** Caches stems across rows, because computing one is slow. */
export class Stemmer {
  readonly #known = new Vocabulary();
  /** For a word's id in `known`, that of its stem; 0 until it is found. */
  #stems: Int32Array = new Int32Array(1024);
  readonly #rowStems = new PairTable();
  #newIds: Int32Array = new Int32Array(1024);

  merge(tokens: Tokens, words: Vocabulary): void {
    if (this.#known.length > MEMORY) {
      this.#known.clear();
      this.#stems.fill(0);
    }
    this.#rowStems.clear();
    const newIds = (this.#newIds = withRoom(this.#newIds, words.size + 1));
    for (let id = 1; id <= words.size; id++) {
      newIds[id] = this.#rowStems.idOf(this.#stemOf(this.#known.adopt(words, id)), 0);
      if (id === tokens.distinctInResponse) tokens.distinctInResponse = this.#rowStems.size;
    }
    const { ids } = tokens;
    for (let at = tokens.bounds[tokens.texts]! - 1; at >= 0; at--) ids[at] = newIds[ids[at]!]!;
    tokens.distinct = this.#rowStems.size;
  }

  #stemOf(id: number): number {
    this.#stems = withRoom(this.#stems, id + 1);
    if (this.#stems[id] === 0) {
      const word = this.#known.spelling(id);
      this.#stems[id] = STEMMABLE.test(word) ? this.#known.add(porterStem(word)) : id;
    }
    return this.#stems[id]!;
  }
}
