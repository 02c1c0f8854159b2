/** The texts of one row as token ids. */

/** Text 0 is the response, and the references follow it. */
export class Tokens {
  /** Equal tokens have equal ids, from 1 to `distinct`. */
  ids: Int32Array = new Int32Array(1024);
  distinct = 0;
  /** The response has the ids up to this one, and no others. */
  distinctInResponse = 0;
  texts = 0;
  /** Text `t` lies in `ids` from `bounds[t]` up to `bounds[t + 1]`. */
  bounds: Int32Array = new Int32Array(8);
  /** The line number of each token. It never decreases within a text. */
  lines: Int32Array = new Int32Array(1024);

  lengthOf(text: number): number {
    return this.bounds[text + 1]! - this.bounds[text]!;
  }

  /** Whether all the text's tokens stand on one line. */
  isOneLine(text: number): boolean {
    return (
      this.lengthOf(text) === 0 || this.lines[this.bounds[text]!] === this.lines[this.bounds[text + 1]! - 1]
    );
  }
}
