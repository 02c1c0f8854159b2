/** Reads a request's JSON as Google's servers do: keys in camel or snake case, and null for an unset field. */
import { isUtf8 } from "node:buffer";
import { outline } from "../dataset/jsonl/outline.ts";
import { messageOf } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import { MAX_NESTING } from "../util/limits.ts";
import { invalid } from "./errors.ts";

type Fields = Record<string, unknown>;

const decoder = new TextDecoder();

/** One object of a request. */
export class ProtoMessage {
  readonly fields: Fields;
  /** Its place in the request, for errors. */
  readonly path: string;

  constructor(value: unknown, path: string) {
    if (!isObject(value)) throw invalid(`${path || "the body"} must be an object`);
    this.fields = value;
    this.path = path;
  }

  /** The fields that are set, in camel case. */
  names(): string[] {
    return Object.keys(this.fields)
      .filter((key) => this.fields[key] !== null)
      .map(camelCase);
  }

  /** The fields that are set, in the snake case of our options. */
  options(): Fields {
    const given = Object.entries(this.fields).filter(([, value]) => value !== null);
    return Object.fromEntries(given.map(([key, value]) => [snakeCase(key), value]));
  }

  get(name: string): unknown {
    return this.fields[name] ?? this.fields[snakeCase(name)] ?? undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    if (value === undefined || typeof value === "string") return value;
    throw invalid(`${this.pathOf(name)} must be a string`);
  }

  requireText(name: string): string {
    const text = this.text(name);
    if (!text) throw invalid(`${this.pathOf(name)} is required`);
    return text;
  }

  /** An unset message has no fields. */
  message(name: string): ProtoMessage {
    return new ProtoMessage(this.get(name) ?? {}, this.pathOf(name));
  }

  /** A repeated field. A single value counts as a list of one. */
  list(name: string): unknown[] {
    const value = this.get(name) ?? [];
    return Array.isArray(value) ? value : [value];
  }

  messages(name: string): ProtoMessage[] {
    return this.list(name).map((item, i) => new ProtoMessage(item, `${this.pathOf(name)}[${i}]`));
  }

  /** A map's keys are the caller's own, and stay as they are. */
  map(name: string): [string, ProtoMessage][] {
    const { fields, path } = this.message(name);
    return Object.entries(fields).map(([key, value]) => [
      key,
      new ProtoMessage(value ?? {}, `${path}.${key}`),
    ]);
  }

  /** The one field whose name has this ending, without it. */
  oneOf(ending: string): string {
    const [name, other] = this.names().filter((key) => key.endsWith(ending));
    if (name === undefined || other !== undefined)
      throw invalid(`${this.path || "the body"} must have exactly one field whose name ends in ${ending}`);
    return name.slice(0, -ending.length);
  }

  pathOf(name: string): string {
    return this.path ? `${this.path}.${name}` : name;
  }
}

export function readBody(bytes: ArrayBuffer): ProtoMessage {
  // Decoding leniently would turn different letters into one replacement character, and they would then match.
  if (!isUtf8(bytes)) throw invalid("the body is not UTF-8");
  const text = decoder.decode(bytes);
  if (outline(text).depth > MAX_NESTING)
    throw invalid(`the body is nested more than ${MAX_NESTING} levels deep`);
  return new ProtoMessage(parseJson(text || "{}"), "");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    try {
      // The examples in Google's own guide have trailing commas.
      return JSON.parse(dropOutsideStrings(text, /,(?=\s*[}\]])/));
    } catch {
      throw invalid(`the body is not valid JSON: ${messageOf(error)}`);
    }
  }
}

export function dropOutsideStrings(json: string, pattern: RegExp): string {
  return json.replace(new RegExp(String.raw`("[^"\\]*(?:\\.[^"\\]*)*"?)|${pattern.source}`, "gs"), "$1");
}

/** An enum, sent by name or by its number from 1. Undefined for 0, which is "unspecified". */
export function enumName<Name>(value: unknown, names: readonly Name[], path: string): Name | undefined {
  if (value === undefined || value === 0 || (typeof value === "string" && value.endsWith("_UNSPECIFIED")))
    return undefined;
  const name = typeof value === "number" ? names[value - 1] : names.find((known) => known === value);
  if (name === undefined) throw invalid(`${path} must be one of ${names.filter(Boolean).join(", ")}`);
  return name;
}

function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function camelCase(name: string): string {
  return name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
}
