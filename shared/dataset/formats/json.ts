/** Converts a JSON document to JSONL. */
import { MEGABYTE } from "../../util/limits.ts";
import { isSpace, LINE_FEED } from "../jsonl/lines.ts";
import { wrappedListAt } from "./json-wrapper.ts";
import { type Input, type Source, unreadable } from "./source.ts";

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const VALUE_START = /[[{"\d\-tfnNI]/;

/** Reads an array, bare or wrapped in an object, or a series of objects, with any line layout. */
export async function* convert({ source, chunks, head }: Input): AsyncGenerator<Uint8Array> {
  const splitter = new ItemSplitter(source, head.slice(0, wrappedListAt(head) ?? 0));
  for await (const chunk of chunks) yield splitter.push(chunk);
  splitter.finish();
}

/** Puts each item on a line of its own, without parsing or buffering it. The row reader validates it later. */
class ItemSplitter {
  readonly #source: Source;
  readonly #isWrapped: boolean;
  #unskipped: number;
  /** How many bytes of the output are rows. Set once a wrapped list has closed, to drop the rest of the wrapper. */
  #rowsLength: number | undefined;
  #line: number;
  #outputLine = 1;
  /** Where the current item began; 0 between items. */
  #itemLine = 0;
  #depth = 0;
  #inList = false;
  #inString = false;
  #escaped = false;
  #output = Buffer.alloc(0);
  #length = 0;

  /** `opening` is the text before the list in an object that wraps it, and is passed over. */
  constructor(source: Source, opening: string) {
    this.#source = source;
    this.#isWrapped = opening !== "";
    this.#unskipped = opening.length;
    this.#line = opening.split("\n").length;
  }

  push(chunk: Uint8Array): Uint8Array {
    // Blank lines keep each row's line number, but only up to this much padding.
    this.#outputLine = Math.max(this.#outputLine, this.#line - MEGABYTE);
    this.#output = Buffer.allocUnsafe(2 * chunk.length + Math.max(this.#line - this.#outputLine, 0) + 1);
    this.#length = 0;
    if (this.#rowsLength !== undefined) this.#rowsLength = 0;
    const skipped = Math.min(this.#unskipped, chunk.length);
    this.#unskipped -= skipped;
    for (let at = skipped; at < chunk.length;) {
      if (this.#inString) at = this.#copyString(chunk, at);
      else if (this.#itemLine) this.#withinItem(chunk[at++]!);
      else this.#betweenItems(chunk[at++]!);
    }
    return this.#output.subarray(0, this.#rowsLength ?? this.#length);
  }

  finish(): void {
    if (this.#depth > 0 || this.#inString) {
      this.#refuse(
        "the row that starts here never ends; close its brackets, or copy the file again",
        this.#itemLine,
      );
    }
    if (this.#inList) this.#refuse("the list has no closing ]; the file may be cut short, so copy it again");
  }

  #betweenItems(byte: number): void {
    if (byte === LINE_FEED) this.#line++;
    else if (byte === COMMA || isSpace(byte)) return;
    else if (this.#rowsLength !== undefined)
      this.#refuse(
        "more follows the object that holds the rows; if each line is a row, name the file .jsonl",
      );
    else if (byte === OPEN_LIST && !this.#inList) this.#inList = true;
    else if (byte === CLOSE_LIST && this.#inList) this.#endList();
    else this.#startItem(byte);
  }

  #endList(): void {
    this.#inList = false;
    if (!this.#isWrapped) return;
    this.#rowsLength = this.#length;
    this.#itemLine = this.#line;
    this.#depth = 1;
  }

  #startItem(byte: number): void {
    if (byte !== OPEN_OBJECT && !(this.#inList && VALUE_START.test(String.fromCharCode(byte)))) {
      this.#refuse("a row should start here with {; remove any comment or stray text");
    }
    while (this.#outputLine < this.#line) this.#endLine();
    this.#itemLine = this.#line;
    this.#withinItem(byte);
  }

  #withinItem(byte: number): void {
    if (this.#depth === 0 && (byte === COMMA || byte === CLOSE_LIST || byte === LINE_FEED)) {
      this.#endItem();
      this.#betweenItems(byte);
    } else if (byte === LINE_FEED || isSpace(byte)) {
      if (byte === LINE_FEED) this.#line++;
      if (this.#output[this.#length - 1] !== SPACE) this.#output[this.#length++] = SPACE;
    } else {
      this.#output[this.#length++] = byte;
      if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.#depth++;
      else if ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --this.#depth <= 0) this.#endItem();
    }
  }

  /** Copies up to the end of a string. This is the hot loop, so it keeps its state in local variables. */
  #copyString(chunk: Uint8Array, at: number): number {
    const output = this.#output;
    let length = this.#length;
    let escaped = this.#escaped;
    while (at < chunk.length) {
      const byte = chunk[at++]!;
      if (byte === LINE_FEED) this.#refuse('a text has no closing quote; write \\" and \\n inside a text');
      output[length++] = byte;
      if (byte === QUOTE && !escaped) {
        this.#inString = false;
        break;
      }
      escaped = byte === BACKSLASH && !escaped;
    }
    this.#length = length;
    this.#escaped = escaped;
    return at;
  }

  #endItem(): void {
    this.#itemLine = 0;
    this.#depth = 0;
    this.#endLine();
  }

  #endLine(): void {
    this.#output[this.#length++] = LINE_FEED;
    this.#outputLine++;
  }

  #refuse(problem: string, line = this.#line): never {
    throw unreadable(this.#source, problem, line);
  }
}
