/** The formats in which a judge is asked to reply, and the parsing of its JSON. */
import type { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { findVerdict, quotesVerdict } from "./verdict.ts";

/** A reply format. The instruction and the parser are defined together, so that they stay consistent. */
export interface ReplyForm<T> {
  /** Ends the prompt. */
  instruction: string;
  schema?: Record<string, unknown>;
  /** Throws a `RowFailure` for an unusable reply. */
  read(text: string): T;
}

/** Imposes no format. A blank reply fails, since Vertex AI's SDK would read it as a score of 0. */
export const rawForm: ReplyForm<string> = {
  instruction: "",
  read(text) {
    if (text.trim() === "") throw new RowFailure("unreadable_reply", "the judge's reply is blank");
    return text;
  },
};

export function askForJson(example: string, rule: string, language: string | undefined): string {
  const inLanguage = language === undefined ? "" : ` Write the explanation in this language: ${language}.`;
  return `Reply with one JSON object and nothing else, its keys in this order:\n${example}\n${rule}${inLanguage}`;
}

/** An object's JSON Schema. Models write keys in the schema's order, so list the explanation before the verdict. */
export function objectSchema(properties: Record<string, unknown>): Record<string, unknown> {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Reads the one verdict of a reply, or fails the row. */
export function readJson<T>(reply: string, shape: z.ZodType<T>): T {
  const verdict = findVerdict(reply, shape);
  if (verdict === undefined) throw unreadable(reply);
  return verdict;
}

/** Reads a reply in the given form, unless its verdict is only quoted from the texts that were judged. */
export function readInForm<T>(reply: string, form: ReplyForm<T>, judged: Iterable<string>): T {
  const keys = Object.keys(form.schema?.properties ?? {});
  if (keys.length > 0 && quotesVerdict(reply, judged, keys)) throw unreadable(reply);
  return form.read(reply);
}

export function unreadable(reply: string): RowFailure {
  const start = JSON.stringify(reply.slice(0, 200).toWellFormed());
  return new RowFailure("unreadable_reply", `the judge did not reply with the JSON asked for: ${start}`);
}
