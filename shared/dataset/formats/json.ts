/** Converts a JSON document to JSONL. */
import { MAX_NESTING, MEGABYTE } from "../../util/limits.ts";
import { isSpace, LINE_FEED } from "../jsonl/lines.ts";
import { ListFinder, rowsLine, survey } from "./json-lists.ts";
import { type Input, unreadable } from "./source.ts";

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const VALUE_START = /[[{"\d\-tfnNI]/;

/** Reads an array, a series of objects, or the lists that `rows` names in either, with any line layout. */
export async function* convert(input: Input): AsyncGenerator<Uint8Array> {
  const splitter = new ItemSplitter(input);
  for await (const chunk of input.chunks) yield splitter.push(chunk);
  splitter.finish();
}

function obviousList({ source, head }: Input): string | undefined {
  // A bare list holds the rows itself, and may be long.
  const obvious = /^\s*\{/.test(head) ? survey(head).obvious : [];
  if (obvious.length < 2) return obvious[0];
  throw unreadable(source, `several lists could hold the rows; write ${obvious.map(rowsLine).join(" or ")}`);
}

/** Puts each item on a line of its own, without parsing or buffering it. The row reader validates it later. */
class ItemSplitter {
  readonly #input: Input;
  /** Set if the rows are inside documents. */
  readonly #finder: ListFinder | undefined;
  #documents = 0;
  #line = 1;
  #outputLine = 1;
  /** Where the current item began; 0 between items. */
  #itemLine = 0;
  #depth = 0;
  #inList = false;
  #inString = false;
  #escaped = false;
  #output = Buffer.alloc(0);
  #length = 0;

  constructor(input: Input) {
    const path = input.rows ?? obviousList(input);
    this.#input = input;
    this.#finder = path === undefined ? undefined : new ListFinder(path);
  }

  push(chunk: Uint8Array): Uint8Array {
    // Blank lines keep each row's line number, but only up to this much padding.
    this.#outputLine = Math.max(this.#outputLine, this.#line - MEGABYTE);
    this.#output = Buffer.allocUnsafe(2 * chunk.length + Math.max(this.#line - this.#outputLine, 0) + 1);
    this.#length = 0;
    for (let at = 0; at < chunk.length;) {
      if (this.#inString) at = this.#copyString(chunk, at);
      else if (this.#itemLine) this.#withinItem(chunk[at++]!);
      else if (this.#finder && !this.#inList) this.#outsideLists(this.#finder, chunk[at++]!);
      else this.#betweenItems(chunk[at++]!);
    }
    return this.#output.subarray(0, this.#length);
  }

  finish(): void {
    if (this.#depth > 0 || this.#inString) {
      this.#refuse(
        "the row that starts here never ends; close its brackets, or copy the file again",
        this.#itemLine,
      );
    }
    if (this.#inList) this.#refuse("the list has no closing ]; the file may be cut short, so copy it again");
    if (this.#finder?.depth)
      this.#refuse("the document never ends; the file may be cut short, so copy it again");
  }

  #betweenItems(byte: number): void {
    if (byte === LINE_FEED) this.#line++;
    else if (byte === COMMA || isSpace(byte)) return;
    else if (byte === OPEN_LIST && !this.#inList) this.#inList = true;
    else if (byte === CLOSE_LIST && this.#inList) this.#endList();
    else this.#startItem(byte);
  }

  #endList(): void {
    this.#inList = false;
    this.#finder?.read("]");
  }

  #outsideLists(finder: ListFinder, byte: number): void {
    if (byte === LINE_FEED) this.#line++;
    if (finder.depth === 0) {
      if (byte === LINE_FEED || byte === COMMA || isSpace(byte)) return;
      this.#startDocument(byte);
    }
    const event = finder.read(String.fromCharCode(byte));
    if (finder.depth > MAX_NESTING) this.#refuse(`a value is nested more than ${MAX_NESTING} levels deep`);
    this.#inList = event === "rows";
    if (event !== "missing") return;
    const { rows, head } = this.#input;
    const others = survey(head).lists.filter((path) => path !== rows);
    const fix = others.length > 0 ? `write ${others.slice(0, 3).map(rowsLine).join(" or ")}, or ` : "";
    this.#refuse(
      `${rowsLine(rows!)} names no list in the object that ends here; ${fix}leave \`rows\` out if each object is a row`,
    );
  }

  #startDocument(byte: number): void {
    if (this.#documents++ > 0 && this.#input.rows === undefined) {
      this.#refuse(
        "more follows the object that holds the rows; if each line is a row, name the file .jsonl",
      );
    }
    if (byte !== OPEN_OBJECT && byte !== OPEN_LIST) {
      this.#refuse("a document should start here with {; remove any comment or stray text");
    }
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
    throw unreadable(this.#input.source, problem, line);
  }
}
