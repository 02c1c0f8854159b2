/** Finds the lists of rows inside JSON documents, such as `{"data": [{…}, …]}`, without parsing the documents. */
import { MAX_NESTING } from "../../util/limits.ts";
import { parseOrUndefined } from "../../util/json.ts";
import { EVERY_ITEM } from "../rows/path.ts";

/** A list under one of these keys holds the rows even if the spec has no `rows`. */
const LIST_KEY =
  /^(data|dataset|rows|records|items|examples|instances|samples|results|metrics_table|testCases)$/i;
/** An object with one of these keys is a row, whatever lists it holds. */
const ROW_KEY = /^(prompt|response|prediction|reference|messages|contents|request)$/i;
const MAX_KEY_LENGTH = 1000;
const MAX_NAMED_LISTS = 20;

/** A key, or an index in a list. */
type Step = string | number;

/** Tracks the path to the value that is being read. It takes text with one character for each byte. */
class Cursor {
  readonly path: Step[] = [];
  #inString = false;
  #escaped = false;
  #expectsKey = false;
  #key = "";

  /** Returns the character if it is outside any string. */
  read(char: string): string | undefined {
    if (this.#inString) {
      this.#readString(char);
      return undefined;
    }
    const last = this.path.at(-1);
    if (char === '"') {
      this.#inString = true;
    } else if (char === "{" || char === "[") {
      this.path.push(char === "{" ? "" : 0);
      this.#expectsKey = char === "{";
    } else if (char === "}" || char === "]") {
      this.path.pop();
      this.#expectsKey = false;
    } else if (char === ",") {
      if (typeof last === "number") this.path[this.path.length - 1] = last + 1;
      this.#expectsKey = typeof last === "string";
    }
    return char;
  }

  #readString(char: string): void {
    this.#inString = char !== '"' || this.#escaped;
    this.#escaped = char === "\\" && !this.#escaped;
    if (!this.#expectsKey) return;
    if (this.#inString) {
      if (this.#key.length < MAX_KEY_LENGTH) this.#key += char;
      return;
    }
    const key = Buffer.from(this.#key, "latin1").toString();
    this.path[this.path.length - 1] = (parseOrUndefined(`"${key}"`) as string | undefined) ?? key;
    this.#key = "";
    this.#expectsKey = false;
  }
}

export interface Survey {
  /** The paths to lists of objects in the first document, as `rows` would give them, outermost first. */
  lists: string[];
  /** Those of them that are taken for the rows if the spec does not say. None if the document is a row itself. */
  obvious: string[];
}

/** Looks through a file's first bytes, given as one character each. */
export function survey(head: string): Survey {
  const cursor = new Cursor();
  const depths = new Map<string, number>();
  let isRow = false;
  let previous = "";
  for (let at = 0; at < head.length && cursor.path.length <= MAX_NESTING; at++) {
    const char = cursor.read(head[at]!);
    if (char === undefined || char <= " ") continue;
    const { path } = cursor;
    if (char === ":" && path.length === 1) isRow ||= ROW_KEY.test(String(path[0]));
    if (char === "{" && previous === "[" && path.length > 2 && depths.size < MAX_NAMED_LISTS) {
      depths.set(written(path.slice(0, -2)), path.length);
    }
    previous = char;
    if (path.length > 0) continue;
    // Objects one after another are rows.
    isRow ||= /\S/.test(head.slice(at + 1));
    break;
  }
  const lists = [...depths.keys()].sort((a, b) => depths.get(a)! - depths.get(b)!);
  return { lists, obvious: isRow ? [] : lists.filter((path) => LIST_KEY.test(path)) };
}

function written(path: Step[]): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${EVERY_ITEM}]` : `.${step}`));
  return steps.join("").replace(/^\./, "");
}

/** A `rows` entry as a spec would have it, for messages. */
export function rowsLine(path: string): string {
  return `\`rows: ${/^[a-z_][\w.]*$/i.test(path) ? path : JSON.stringify(path)}\``;
}

const stepsOf = (path: string): string[] => path.split(/[.[\]]/).filter((step) => step !== "");

/** Reads the text around the lists of rows, and says where one begins. The caller reads what is inside them. */
export class ListFinder {
  readonly #cursor = new Cursor();
  readonly #wanted: string[];
  #found = 0;
  /** For each open object or list, how many lists had been found before it. */
  readonly #foundBefore: number[] = [];

  constructor(path: string) {
    this.#wanted = stepsOf(path);
    if (this.#wanted.at(-1) === EVERY_ITEM) this.#wanted.pop();
  }

  /** How many objects and lists are open. */
  get depth(): number {
    return this.#cursor.path.length;
  }

  /** "missing" if the character closes a document, or an object on the way to the rows, that had no such list. */
  read(char: string): "rows" | "missing" | undefined {
    if (this.#cursor.read(char) === undefined) return undefined;
    const { path } = this.#cursor;
    if (char === "[" || char === "{") {
      this.#foundBefore.push(this.#found);
      const left = char === "[" ? this.#stepsLeft(path.slice(0, -1)) : undefined;
      // A list whose every item is wanted may be empty.
      if (left?.length === 0 || left?.[0] === EVERY_ITEM) this.#found++;
      if (left?.length === 0) return "rows";
    } else if ((char === "]" || char === "}") && this.#foundBefore.pop() === this.#found) {
      if (this.#stepsLeft(path)) return "missing";
    }
    return undefined;
  }

  /** Undefined if the path does not lead to the rows. A key may hold dots itself. */
  #stepsLeft(path: Step[]): string[] | undefined {
    if (path.length > this.#wanted.length) return undefined;
    const steps = path.flatMap((step): Step[] => (typeof step === "number" ? [step] : stepsOf(step)));
    const fits = (step: Step, at: number): boolean =>
      this.#wanted[at] === String(step) || (this.#wanted[at] === EVERY_ITEM && typeof step === "number");
    return steps.every(fits) && !path.includes("") ? this.#wanted.slice(steps.length) : undefined;
  }
}
