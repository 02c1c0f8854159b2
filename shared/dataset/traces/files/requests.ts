/** Reads the export requests in a file of OTLP JSON: one on each line, or documents of any size and layout. */
import { isUtf8 } from "node:buffer";
import { type Cells, isObject, parseOrUndefined } from "../../../util/json.ts";
import { MAX_NESTING, MEGABYTE } from "../../../util/limits.ts";
import { type Source, unreadable } from "../../formats/source.ts";
import { contentStart, isSpace, LINE_FEED, lineEnd } from "../../jsonl/lines.ts";
import type { ReadAhead } from "../../jsonl/read-ahead.ts";

/** A longer line is read like a document. */
const MAX_LINE_BYTES = 4 * MEGABYTE;
/** The largest request that OTLP recommends, so no span is larger. */
const MAX_SPAN_BYTES = 64 * MEGABYTE;
const SIGNAL = /^resource(?:Spans|Logs|Metrics)$/;
const NO_REQUEST =
  "this is no OTLP request; remove any comment or code fence, and keep other rows out of the traces";
const DAMAGED = "this is not valid JSON; the file may be cut short or still being written, so copy it again";

/** A damaged request refuses the file, since nothing tells which traces have lost spans. */
export async function* requestsIn(source: Source, content: ReadAhead): AsyncGenerator<Cells> {
  let line = 1;
  for (let ahead: Buffer; (ahead = await content.peek(MAX_LINE_BYTES)).length > 0;) {
    const whole = ahead.length < MAX_LINE_BYTES ? ahead.length : ahead.lastIndexOf(LINE_FEED) + 1;
    let at = 0;
    for (; at < whole; line++) {
      const end = lineEnd(ahead, at);
      const bytes = ahead.subarray(contentStart(ahead, at, end), end);
      const request = bytes.length === 0 ? {} : isUtf8(bytes) && parseOrUndefined(bytes.toString());
      if (!isObject(request)) break;
      const keys = Object.keys(request);
      if (keys.length > 0 && !keys.some((key) => SIGNAL.test(key)))
        throw unreadable(source, NO_REQUEST, line);
      yield request;
      at = Math.min(end + 1, ahead.length);
    }
    content.skip(at);
    if (at > 0) continue;

    const document = new DocumentScanner(source, line);
    while (!document.hasEnded) {
      const chunk = await content.peek(MEGABYTE);
      if (chunk.length === 0) throw unreadable(source, DAMAGED, line);
      content.skip(document.read(chunk));
      yield* document.requests.splice(0);
    }
    line = document.line;
  }
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const OPEN_OBJECT = 0x7b;
/** A closing bracket's code is this much above its opening one's. */
const CLOSING = 2;
const MAX_KEY_LENGTH = 32;

/** Cuts one JSON value into small requests. It parses only the spans, the log records and their resources. */
class DocumentScanner {
  readonly requests: Cells[] = [];
  line: number;
  hasEnded = false;
  readonly #source: Source;
  /** The open brackets, and the key that each stands under. */
  readonly #brackets: number[] = [];
  readonly #keys: string[] = [];
  #text = "";
  #key = "";
  #inString = false;
  #escaped = false;
  #hasSignal = false;
  /** The depth of the object that is being taken, or 0, and its bytes in earlier chunks. */
  #takenDepth = 0;
  #taken: Buffer[] = [];
  #takenBytes = 0;
  #resource: unknown;
  #spans: unknown[] = [];
  #logRecords: unknown[] = [];
  #heldBytes = 0;

  constructor(source: Source, line: number) {
    this.#source = source;
    this.line = line;
  }

  /** Returns how many bytes it used. */
  read(chunk: Buffer): number {
    const brackets = this.#brackets;
    let from = 0;
    let at = brackets.length === 0 ? contentStart(chunk, 0, chunk.length) : 0;
    while (at < chunk.length && !this.hasEnded) {
      if (this.#inString) {
        at = this.#readString(chunk, at);
        continue;
      }
      const byte = chunk[at++]!;
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        if (brackets.push(byte) > 4 * MAX_NESTING) this.#refuse("a value is nested too deep");
        if (this.#takenDepth === 0 && this.#open(byte)) from = at - 1;
      } else if (byte === OPEN_OBJECT + CLOSING || byte === OPEN_LIST + CLOSING) {
        if (brackets.pop() !== byte - CLOSING) this.#refuse(DAMAGED);
        if (this.#takenDepth === 0) this.#close();
        else if (brackets.length < this.#takenDepth) this.#take(chunk.subarray(from, at));
      } else if (byte === LINE_FEED) this.line++;
      else if (brackets.length === 0 && byte !== COMMA && !isSpace(byte)) this.#refuse(NO_REQUEST);
      else if (byte === QUOTE) [this.#inString, this.#text] = [true, ""];
      else if (byte === COLON) this.#key = this.#text;
    }
    if (this.#takenDepth > 0) {
      this.#taken.push(Buffer.from(chunk.subarray(from)));
      if ((this.#takenBytes += chunk.length - from) > MAX_SPAN_BYTES)
        this.#refuse(`a span has over ${MAX_SPAN_BYTES / MEGABYTE} MB, or the file is damaged`);
    }
    return at;
  }

  /** This is the hot loop, so it keeps its state in local variables. */
  #readString(chunk: Buffer, start: number): number {
    let at = this.#escaped ? start + 1 : start;
    for (let byte; at < chunk.length && (byte = chunk[at]) !== QUOTE; at += byte === BACKSLASH ? 2 : 1)
      if (byte === LINE_FEED) this.#refuse(DAMAGED);
    this.#escaped = at > chunk.length;
    this.#inString = at >= chunk.length;
    if (this.#takenDepth === 0 && this.#text.length < MAX_KEY_LENGTH)
      this.#text += chunk.toString("latin1", start, Math.min(at, start + MAX_KEY_LENGTH));
    return Math.min(at + 1, chunk.length);
  }

  /** Returns true if an object to be taken starts here. */
  #open(byte: number): boolean {
    // An item stands under its list's key.
    const key = this.#brackets.at(-2) === OPEN_LIST ? this.#keys.at(-1)! : this.#key;
    this.#keys.push(key);
    this.#hasSignal ||= SIGNAL.test(key);
    const isTaken = byte === OPEN_OBJECT && (key === "spans" || key === "logRecords" || key === "resource");
    if (isTaken) this.#takenDepth = this.#brackets.length;
    return isTaken;
  }

  #close(): void {
    if (SIGNAL.test(this.#keys.pop()!)) {
      this.#flush();
      this.#resource = undefined;
    }
    this.hasEnded = this.#brackets.length === 0;
    if (this.hasEnded && !this.#hasSignal) this.#refuse(NO_REQUEST);
  }

  #take(last: Buffer): void {
    const bytes = this.#taken.length > 0 ? Buffer.concat([...this.#taken, last]) : last;
    [this.#taken, this.#takenBytes, this.#takenDepth] = [[], 0, 0];
    if (!isUtf8(bytes)) this.#refuse("this is not UTF-8; save the file as UTF-8");
    const value = parseOrUndefined(bytes.toString()) ?? this.#refuse(DAMAGED);
    const key = this.#keys.pop();
    if (key === "resource") this.#resource = value;
    else (key === "spans" ? this.#spans : this.#logRecords).push(value);
    if ((this.#heldBytes += bytes.length) > MAX_LINE_BYTES) this.#flush();
  }

  #flush(): void {
    this.requests.push({
      resourceSpans: [{ resource: this.#resource, scopeSpans: [{ spans: this.#spans }] }],
      resourceLogs: [{ scopeLogs: [{ logRecords: this.#logRecords }] }],
    });
    [this.#spans, this.#logRecords, this.#heldBytes] = [[], [], 0];
  }

  #refuse(problem: string): never {
    throw unreadable(this.#source, problem, this.line);
  }
}
