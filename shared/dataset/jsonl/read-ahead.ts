/** A reader that can look ahead in a byte stream, using one reused buffer. */

export class ReadAhead {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #buffer = Buffer.alloc(0);
  #start = 0;
  #end = 0;
  #ended = false;

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** The next `length` bytes, or fewer at the end of the stream. They are valid until the next call. */
  async peek(length: number): Promise<Buffer> {
    while (!this.#ended && this.#end - this.#start < length) {
      const next = await this.#chunks.next();
      if (next.done) this.#ended = true;
      else this.#append(next.value);
    }
    return this.#buffer.subarray(this.#start, Math.min(this.#end, this.#start + length));
  }

  /** Moves past bytes that `peek` has shown. */
  skip(length: number): void {
    this.#start += length;
  }

  /** All that has not been skipped. */
  async *rest(): AsyncGenerator<Uint8Array> {
    yield this.#buffer.subarray(this.#start, this.#end);
    if (!this.#ended) yield* { [Symbol.asyncIterator]: () => this.#chunks };
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  #append(chunk: Uint8Array): void {
    if (this.#end + chunk.length > this.#buffer.length) {
      const unread = this.#buffer.subarray(this.#start, this.#end);
      const room = 2 * (unread.length + chunk.length);
      if (room > this.#buffer.length * 1.5) this.#buffer = Buffer.allocUnsafeSlow(room);
      this.#end = unread.copy(this.#buffer);
      this.#start = 0;
    }
    this.#buffer.set(chunk, this.#end);
    this.#end += chunk.length;
  }
}
