/** Detects an image, audio or a file in a value that is no message. */
import { isObject } from "../util/json.ts";
import { hasPart } from "./message.ts";
import { holdsParts, readMessages } from "./read.ts";
import { unlessFailed } from "../util/errors.ts";

const DATA_URL = "data:(?:image|audio|video|application)/[\\w.+-]+;(?:[\\w=-]+;)*base64,";
/** A text that is nothing else, bare or as a Markdown image. Code that embeds an icon is still text. */
const ONLY_DATA_URL = new RegExp(`^\\s*(?:!\\[[^\\]]*\\]\\()?${DATA_URL}[\\w+/=\\s-]*(?:\\)\\s*)?$`);
const ANY_DATA_URL = new RegExp(`${DATA_URL}[\\w+/{]`);

export function holdsMedia(value: unknown): boolean {
  if (typeof value === "string") return ONLY_DATA_URL.test(value);
  if (Array.isArray(value)) return value.some(holdsMedia);
  if (!isObject(value)) return false;
  // Hugging Face's datasets keep an image or a sound under these two keys.
  if ("bytes" in value && "path" in value && Object.keys(value).length === 2) return true;
  const messages = unlessFailed(() => (holdsParts(value) ? readMessages(value, "user") : undefined)) ?? [];
  return messages.some((message) => hasPart(message, "media")) || Object.values(value).some(holdsMedia);
}

/** Whether a template spells out a `data:` address, or its start before a variable. */
export function embedsMedia(template: string): boolean {
  return ANY_DATA_URL.test(template);
}
